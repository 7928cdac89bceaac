// The calib dialect: what one of the quantizer's passes hands to the next.
#ifndef CALIB_ATTRS
#define CALIB_ATTRS

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Calib_Dialect : Dialect {
  let name = "calib";
  let cppNamespace = "::npu::calib";
  let summary = "What one of the quantizer's passes hands to the next";
  let description = [{
    It has attributes only. They stand on the float model between `--npu-calibrate`
    and `--npu-fit`, which takes them off.

    | attribute | on | from |
    |---|---|---|
    | `calib.samples`, `calib.criteria` | the function | `--npu-calibrate` |
    | `calib.profile` | each float argument and operator | `--npu-calibrate` |
    | `calib.format`, an element type | each argument and operator that gets one | `--npu-assign-formats` |
    | `calib.rescaling`, a gain and an offset | each of those that is stored so | `--npu-assign-formats` |
    | `calib.row_scales` | each that is read in 8 bits, with a scale for each row | `--npu-assign-formats` |
    | `calib.weights` | each product with constant weights | `--npu-assign-formats` |
    | `calib.table`, an `#npu.function` | the last operator of an activation that it replaces | `--npu-assign-formats` |
    | `calib.predicted_noise`, as a share of what the goal allows | the function | `--npu-assign-formats` |
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Calib_Attr<string name, string keyword> : AttrDef<Calib_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

defvar Indices = "::mlir::DenseI64ArrayAttr";
defvar Number = "::mlir::FloatAttr";
defvar Numbers = "::mlir::DenseFPElementsAttr";
defvar Bytes = "::mlir::DenseIntElementsAttr";

def Calib_SamplesAttr : Calib_Attr<"Samples", "samples"> {
  let summary = "What each calibration sample is used for";
  let description = [{
    Ranges come from the `distinct` samples. Weights are fitted to the `fitted`
    ones, and noise is measured on the `measured` ones. `outliers` are neither.
  }];
  let parameters = (ins Indices:$distinct, Indices:$outliers, Indices:$fitted, Indices:$measured);
}

def Calib_ProfileAttr : Calib_Attr<"Profile", "profile"> {
  let summary = "A tensor's range and sensitivity, channel by channel";
  let description = "The fields are those of `quantizer::TensorProfile`.";
  let parameters = (ins Numbers:$peaks, Numbers:$runnersUp, Numbers:$nonzeros,
                        "bool":$hasNegatives, "bool":$isWhole, "bool":$isFinite,
                        Numbers:$sensitivity, Numbers:$relativeSensitivity, Numbers:$powers,
                        OptionalParameter<Numbers>:$sumSensitivity,
                        OptionalParameter<Numbers>:$coherentSensitivity);
}

def Calib_PartAttr : Calib_Attr<"Part", "part"> {
  let summary = "A part of a tensor that must meet the goal";
  let description = "The fields are those of `npu::Part`.";
  let parameters = (ins "::mlir::StringAttr":$description, Number:$size, Number:$signal,
                        OptionalParameter<Number>:$variation, Number:$leastSignal);
}

def Calib_SplitAttr : Calib_Attr<"Split", "split"> {
  let summary = "Moves some elements from one group to another";
  let description = [{
    It moves those at the indices that are `picked`, along an axis whose stride is
    `length`; or those that equal `fill`; or the runs of `length` whose mean square
    is over `power`.
  }];
  let parameters = (ins "unsigned":$from, "unsigned":$to, "int64_t":$length,
                        OptionalParameter<Bytes>:$picked, OptionalParameter<Number>:$fill,
                        OptionalParameter<Number>:$power);
}

class Calib_ListOf<string attribute> : ArrayRefParameter<attribute> {
  let parser = "::npu::calib::parseList<" # attribute # ">($_parser)";
  let printer = "::npu::calib::printList($_printer, $_self)";
}

def Calib_PartsAttr : Calib_Attr<"Parts", "parts"> {
  let summary = "The parts of one judged tensor, the whole first";
  let description = "The fields are those of `npu::Parts`.";
  let parameters = (ins Calib_ListOf<"PartAttr">:$parts, Bytes:$origins,
                        Calib_ListOf<"SplitAttr">:$splits, Bytes:$partOfGroup);
}

def Calib_StateAttr : Calib_Attr<"State", "state"> {
  let summary = "An output that is fed back to an input, each by its number";
  let parameters = (ins "unsigned":$output, "unsigned":$input);
}

def Calib_CriteriaAttr : Calib_Attr<"Criteria", "criteria"> {
  let summary = "How accuracy is judged";
  let description = "`tensors` are the outputs in order, and then those that decide them.";
  let parameters = (ins Calib_ListOf<"PartsAttr">:$tensors, Calib_ListOf<"StateAttr">:$states);
}

def Calib_WeightsAttr : Calib_Attr<"Weights", "weights"> {
  let summary = "The formats of a product's constant weights";
  let description = [{
    `ratios` are the terms' own scales, over the first one's, and so many channel groups
    as `sharers` have one second term. `terms` says how many
    each of the target's weight blocks has, or has one number for all. `isExact`
    weights are kept as they are if their format can.
  }];
  let parameters = (ins "::mlir::TypeAttr":$format, OptionalParameter<Numbers>:$ratios,
                        DefaultValuedParameter<"unsigned", "1">:$sharers, Bytes:$terms, "bool":$isExact);
}

#endif
