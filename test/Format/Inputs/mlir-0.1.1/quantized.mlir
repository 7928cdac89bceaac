!power = !npu.power<4, 0, nearest, [0, -1, -2, -3, -4, -5, -6, zero], [0, -1, -2, -3, -4, -5, -6, zero]>
#loc2 = loc("x")
module attributes {npu.target = "{name: micro, units: 16, lanes: 16, neuron_buffer: 98304, weight_buffer: 32768, accumulator_rows: 256, accumulator_bits: 40, weight_port_bytes: 16, vector_lanes: 16, stages: 4, dram_bytes_per_cycle: 4, dram_burst: 16, dram_latency: 40, link_bytes_per_cycle: 1, link_latency: 250, clock_mhz: 400}"} {
  func.func @main(%arg0: tensor<1x4x4x2x!npu.fixed<si8, 4>> {npu.port = #npu.port<"x", float32, [1, 2, 4, 4], [0, 2, 3, 1]>} loc("x")) -> (tensor<1x5xf32> {npu.port = #npu.port<"y", float32, [1, 5], [0, 1]>}) {
    %0 = npu.constant dense_resource<data_9f2d7438> : tensor<4x3x3x2xi16> as tensor<4x3x3x2x!power> loc(#loc3)
    %1 = npu.constant dense<[0.774884939, 0.2825526, 0.735842525, 0.649049222]> : tensor<4xf32>  loc(#loc3)
    %2 = npu.constant dense<[-2.73995101E-4, -0.00237271725, -0.00326816784, -2.7532893E-4]> : tensor<4xf32>  loc(#loc3)
    %3 = npu.conv %arg0, %0, %1, %2 strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1] clamp [0.000000e+00, 0x7F800000] {npu.channel_gains = array<f32: 1.04082882, 1.04082882, 1.04082882, 1.04082882>} : (tensor<1x4x4x2x!npu.fixed<si8, 4>>, tensor<4x3x3x2x!power>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x4x4x!npu.fixed<ui8, 5>> loc(#loc3)
    %4 = npu.constant dense<[[[[1025], [-31870], [1280]], [[-32127], [-31870], [1281]], [[1797], [768], [-31229]]], [[[-31870], [1410], [-31871]], [[640], [770], [1026]], [[-32256], [1153], [-31232]]], [[[1410], [768], [-31614]], [[-31103], [1027], [513]], [[-31229], [1153], [1408]]], [[[-32128], [-31743], [-32000]], [[-31101], [1408], [-32256]], [[-31872], [-31871], [1281]]]]> : tensor<4x3x3x1xi16> as tensor<4x3x3x1x!power> loc(#loc4)
    %5 = npu.constant dense<[0.53109622, 0.515293181, 0.417773396, 0.33784312]> : tensor<4xf32>  loc(#loc4)
    %6 = npu.constant dense<[0.00462954491, 0.00224499777, 0.00282824528, 0.00773129473]> : tensor<4xf32>  loc(#loc4)
    %7 = npu.conv %3, %4, %5, %6 strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1] {groups = 4 : i64, npu.channel_gains = array<f32: 1.04082882, 1.04082882, 1.04082882, 1.04082882>} : (tensor<1x4x4x4x!npu.fixed<ui8, 5>>, tensor<4x3x3x1x!power>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32> loc(#loc4)
    %8 = npu.elementwise add %3, %7 {npu.channel_gains = array<f32: 1.04082882, 1.04082882, 1.04082882, 1.04082882>} : (tensor<1x4x4x4x!npu.fixed<ui8, 5>>, tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32> loc(#loc5)
    %9 = npu.pool max %8 kernel [2, 2] strides [2, 2] dilations [1, 1] pads [0, 0, 0, 0] {npu.channel_gains = array<f32: 1.04082882, 1.04082882, 1.04082882, 1.04082882>} : (tensor<1x4x4x4xf32>) -> tensor<1x2x2x4x!npu.fixed<si8, 4>> loc(#loc6)
    %10 = npu.reshape %9 {npu.channel_gains = array<f32: 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882, 1.04082882>} : (tensor<1x2x2x4x!npu.fixed<si8, 4>>) -> tensor<1x1x16x!npu.fixed<si8, 4>> loc(#loc7)
    %11 = npu.constant dense_resource<data_7bfd6148> : tensor<1x5x16xi16> as tensor<1x5x16x!power> loc(#loc7)
    %12 = npu.constant dense<[0.497281283, 0.450551331, 0.326013714, 0.30864045, 0.29108271]> : tensor<5xf32>  loc(#loc7)
    %13 = npu.constant dense<[0.0586482212, -0.00340514723, -0.00726304669, 0.0408719182, -0.0340139456]> : tensor<5xf32>  loc(#loc7)
    %14 = npu.matmul %10, %11, %12, %13 : (tensor<1x1x16x!npu.fixed<si8, 4>>, tensor<1x5x16x!power>, tensor<5xf32>, tensor<5xf32>) -> tensor<1x1x5xf32> loc(#loc7)
    %15 = npu.reduce max %14 : (tensor<1x1x5xf32>) -> tensor<1x1x1xf32> loc(#loc8)
    %16 = npu.elementwise sub %14, %15 : (tensor<1x1x5xf32>, tensor<1x1x1xf32>) -> tensor<1x1x5xf32> loc(#loc8)
    %17 = npu.elementwise exp %16 : (tensor<1x1x5xf32>) -> tensor<1x1x5xf32> loc(#loc8)
    %18 = npu.reduce sum %17 : (tensor<1x1x5xf32>) -> tensor<1x1x1xf32> loc(#loc8)
    %19 = npu.constant dense<1.000000e+00> : tensor<1x1x1xf32>  loc(#loc8)
    %20 = npu.elementwise div %19, %18 : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32> loc(#loc8)
    %21 = npu.elementwise mul %17, %20 : (tensor<1x1x5xf32>, tensor<1x1x1xf32>) -> tensor<1x1x5xf32> loc(#loc8)
    %22 = npu.reshape %21 : (tensor<1x1x5xf32>) -> tensor<1x5xf32> loc(#loc8)
    return %22 : tensor<1x5xf32> loc(#loc1)
  } loc(#loc1)
} loc(#loc)
#loc = loc("model.onnx":0:0)
#loc1 = loc(unknown)
#loc3 = loc("first")
#loc4 = loc("depthwise")
#loc5 = loc("skip")
#loc6 = loc("pool")
#loc7 = loc("dense")
#loc8 = loc("softmax")

{-#
  dialect_resources: {
    builtin: {
      data_9f2d7438: "0x04000000048681868407820702060607050680048205848503068107010582850183820582858307018580860003810783860207000180838182820601838385008601030385028680030183828583868406010302040083010300828185010401030305010481070204070703860205818382060284030502858307020400828184010382840204820580848184060700830204",
      data_7bfd6148: "0x0400000080038206828501030406010582040307020480048106800281840307848583060305810401850183020505070707020601070104808684868507040600828204828381848385010381040103800384850186030402058307810582058507020403860386048686070083008302858005010602058205818380038082048682848507020681840103018501028507010305060207828301850305848680070085"
    }
  }
#-}
