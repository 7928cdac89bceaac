// The operator that holds a fused group, and the plan for its tiles.
#ifndef NPU_GROUP
#define NPU_GROUP

include "NpuBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Npu_GroupOp : Op<Npu_Dialect, "group",
    [Npu_Planned, HasParent<"::mlir::func::FuncOp">, SingleBlock, NoRegionArguments,
     RecursiveMemoryEffects]> {
  let summary = "Operators that run together, one tile at a time";
  let description = [{
    The first operator, the *head*, is any that computes. The others are
    elementwise operators and reductions of short rows, which take each tile while
    it is on chip. Only the tensors that are yielded ever exist whole.

    ```mlir
    %y = npu.group plan #npu.vector_plan<tile = [16, 64]>
                   scratch <begin = 0, end = 65536, outer_frame = 0, inner_frame = 12288> {
      %a = npu.elementwise abs %x : (tensor<64x64xf32>) -> tensor<64x64xf32>
      %b = npu.elementwise sqrt %a : (tensor<64x64xf32>) -> tensor<64x64xf32>
      npu.yield %b : tensor<64x64xf32>
    } : tensor<64x64xf32>
    ```

    A product has an `#npu.product_plan`. An `npu.transfer` has no tiles, and so
    neither a plan nor scratch. Constants and views stay outside the groups, which
    run in the order in which they are written.
  }];
  let arguments = (ins
      OptionalAttr<AnyAttrOf<[Npu_ProductPlanAttr, Npu_VectorPlanAttr]>>:$plan,
      OptionalAttr<Npu_ScratchAttr>:$scratch);
  let results = (outs Variadic<Npu_Tensor<>>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`plan` $plan^)? (`scratch` $scratch^)? $region attr-dict `:` type($results)
  }];
  let hasRegionVerifier = 1;
}

def Npu_YieldOp : Op<Npu_Dialect, "yield", [Pure, Terminator, HasParent<"GroupOp">]> {
  let summary = "The tensors of a group that are used outside it";
  let arguments = (ins Variadic<Npu_Tensor<>>:$tensors);
  let assemblyFormat = "$tensors attr-dict `:` type($tensors)";
}

#endif
