// What tosa-converter-for-tflite 2026.2.0 wrote for a small Keras network with
// random weights, in float.
module attributes {tf_saved_model.semantics, tfl.description = "MLIR Converted.", tfl.metadata = {CONVERSION_METADATA = "\10\00\00\00\00\00\00\00\08\00\0E\00\08\00\04\00\08\00\00\00\10\00\00\00$\00\00\00\00\00\06\00\08\00\04\00\06\00\00\00\04\00\00\00\00\00\00\00\0C\00\18\00\14\00\10\00\0C\00\04\00\0C\00\00\00]\FF\C1[jN\C4X\02\00\00\00\02\00\00\00\04\00\00\00\06\00\00\002.22.1\00\00", min_runtime_version = "2.3.0\00\00\00\00\00\00\00\00\00\00\00"}, tfl.schema_version = 3 : i32} {
  func.func @main(%arg0: tensor<1x8x8x3xf32> {tf_saved_model.index_path = ["image"]}) -> (tensor<1x5xf32> {tf_saved_model.index_path = ["output_0"]}) attributes {tf.entry_function = {inputs = "serving_default_image:0", outputs = "StatefulPartitionedCall_1:0"}, tf_saved_model.exported_names = ["serving_default"]} {
    %0 = "tosa.const"() <{values = dense<[[[[0.00178450346], [-0.0763171911], [-0.362266392], [-0.245257616]], [[-0.154781044], [0.0565014482], [-0.00734186172], [0.162941635]], [[-0.0968853533], [-0.10861358], [-0.221118391], [0.146309078]]], [[[0.0901367962], [-0.29545936], [0.20210743], [0.319462657]], [[0.0148182511], [0.114492953], [0.251999557], [-0.129990801]], [[-0.214430332], [0.34186089], [0.0641798675], [-0.278226793]]], [[[-0.29709363], [0.103238255], [0.248147607], [0.140581787]], [[-0.0880160629], [-0.0199823678], [0.0541257858], [0.302744985]], [[-0.360016018], [-0.277795851], [-0.338570893], [0.17402029]]]]> : tensor<3x3x4x1xf32>}> : () -> tensor<3x3x4x1xf32>
    %1 = tosa.const_shape  {values = dense<[1, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %2 = "tosa.const"() <{values = dense<[[[[0.21085614, -0.709156871, 0.621945798]]], [[[-0.118948042, -0.158926666, -0.30563879]]], [[[0.470193088, 0.789899766, -0.391769201]]], [[[-0.414876819, -0.00735509395, -0.576090813]]], [[[-0.842464327, 0.352633059, -0.720222175]]]]> : tensor<5x1x1x3xf32>}> : () -> tensor<5x1x1x3xf32>
    %3 = tosa.const_shape  {values = dense<[1, 1, 1, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %4 = "tosa.const"() <{values = dense<1.562500e-02> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %5 = tosa.const_shape  {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %6 = tosa.const_shape  {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
    %7 = tosa.const_shape  {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
    %8 = tosa.const_shape  {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %9 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %10 = "tosa.const"() <{values = dense<[-0.00573910866, -0.125673607, -0.0581387952, 2.717610e-02, 0.0584952235]> : tensor<5xf32>}> : () -> tensor<5xf32>
    %11 = "tosa.const"() <{values = dense<[-0.00842200499, 0.0491721742, 7.50006409E-4]> : tensor<3xf32>}> : () -> tensor<3xf32>
    %12 = "tosa.const"() <{values = dense<"0xBE241EBEAAD12DBE92B7293E6867E33D405F0E3E34D0123E882CCC3DB218283E88D1C03DCC7F24BE98EA6CBE2A533E3E508D0E3DE64868BE30C5753E1A03CABDE82511BE96302EBE300BAABCEA275FBE82192B3EDCF729BD9D61FFBD92D8363E1E38DABDA226083EC8C1B83D904E9F3CDCD23B3E70B9C3BD08CC76BDFC1523BD98DA733D1E9E4F3EA89FC03D98833B3D24F7C83D686E003D2496C33DC0C7FA3DBCC3903DC8B2113EF883063EB0C7F53C54E3A73D2045003C005BFE3B28C2463D9CA2133E0E2699BDA34C6BBE50A7E93C4099403E3DFC0EBE920044BE47F6FEBD745EA43DDBF04ABEC4DB993D9049B13D86E615BEE80D263D98C2D8BD59387BBEB1B06DBE727AC2BD7494C83D485241BD9A258DBDE4D4F23DBE875B3EA03D66BC502B7F3D58CC6CBDC63E503E485E673D290074BE50C9333D800C323E304C6F3DF681383E70C84DBC4EC53CBEECA2F1BDA463823DDA69573EC894C53DE854EC3DB2EC723EC081CCBB6828863D5A12B2BD583CBC3D5016B73DA4EA673E90884BBD5026803CD0BFAC3C06B7623E006AFEBAE7BF3CBEF8FC7A3EBA6BD2BD546F3B3E280E723D68B2EDBC7E96293E5CC3EC3D7C37F63D3A58BCBD8C7FD3BD247A5C3E7676043E50A74CBD0207783E7865553D486E0A3DC8DC783E3AAC3C3EFA702ABE249A8D3DACB5173E26896A3E1AFB32BE21D96ABEF87D463E685F4CBE36D9443E8C228D3D00CB4F3EF0657F3DD58964BEFAE22CBED00CA63DA07C8DBD8CB35DBE188AE93D9CE02D3E261F3D3E00E8363E6864793DB6969ABD227C6EBE60ABF03CE43E0D3E226ACFBD8E15093EA88B5E3DF8C271BEE417E53DAD2650BEB21386BDB817513ED0425ABE00FFBDBC3A2CB4BDECD0153E5836EABCBE7E5ABEBE763B3EF0092E3DA044F63C60540CBE8428E3BDF0DE27BCB6155B3EE03F13BE4032203E22F26B3E707A6FBC8C5748BD5C64A53D5CC06C3EA86B6EBD57E116BED811743DBF1059BE34F656BD4050D3BC5CC103BE483D4DBEEC3C2EBEE0863CBD40B445BE21DE2DBE40BE6ABE7E6980BDC8F40ABE05F517BE8078FEBB10A2AE3D081FA3BCCC2533BD6024293C5FD355BEBA3D0A3EEC53B23D567925BEDE81BABDF84F81BCC8BCCA3D2CEDF2BD989098BDD66AD6BD6EF77A3E7009513ECE061E3E0630633ED2642CBE14A3E3BDB84659BEF63019BE20544B3E62976CBE1E24143E3A6606BE"> : tensor<3x3x3x8xf32>}> : () -> tensor<3x3x3x8xf32>
    %13 = "tosa.const"() <{values = dense<[0.00266488851, 5.994100e-02, -0.0651443601, 0.0575651489]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %14 = "tosa.const"() <{values = dense<"0x8A5118BE571094BE1C653B3EB826983DD432F6BDD3A96CBECE3F033EFE774BBE5023843CD87F4FBDF03F2D3E40E5CDBCC93A8B3E386B003EDF4C06BE40BB003DE8465FBDEC5DC03DAAD2503E48881FBEE3CD57BE8AB36F3E00CA9E3AC8DAC03D38A12FBDC0B922BD08DC89BE7A13653E7B4676BE14AB09BEFE03BDBD40C5993BB6639BBD1A1828BE609346BE02F687BEA8B8463DBAE5A5BDF29B8EBD35E9863E8AF109BEF87B993D70C0E53CC58898BE61B3973EFC90EC3DD074183EE9D394BE7AF10F3E53808CBE2E57763E0D4036BEEA58613E0AFC7FBE598A8A3EB0CBE33C8CBCB93DB0C4923CCF1D923E385A9F3D52F8723ED00B85BE8F7391BE8A125F3EFA46B4BD20A782BCB65686BD0A3D8FBD98128CBEF55D99BE1C07BA3DECE07ABD441D833D009F94BDDC2B103E1057B63CF86C3F3E40E1C2BB144025BE1FB557BE700B8C3CB227C6BDA2CC98BEC0FC6DBE745D84BEBD3318BEF301843EB73913BE8437183ED27BE0BD5CA9063E0E554F3EBE72173E7672473E3A15143E7FBA0CBE6EA33B3E20FE1EBC10D37D3D6AF894BE30DE063EE2D22ABE3B948BBE1494FD3D103244BD007F5ABC2643A3BDC022F2BB"> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
    %15 = "tosa.const"() <{values = dense<[0.0295198597, -0.0419054553, -0.0125584817, -2.982450e-02]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %16 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %17 = tosa.conv2d %arg0, %14, %15, %16, %16 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
    %18 = tosa.clamp %17 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %19 = tosa.depthwise_conv2d %18, %0, %13, %16, %16 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x4xf32>, tensor<3x3x4x1xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
    %20 = tosa.sigmoid %19 : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %21 = tosa.mul %19, %20, %9 : (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1xi8>) -> tensor<1x4x4x4xf32>
    %22 = tosa.add %18, %21 : (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %23 = tosa.resize %22, %8, %7, %6 {mode = BILINEAR} : (tensor<1x4x4x4xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x4xf32>
    %24 = tosa.avg_pool2d %23, %16, %16 {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
    %25 = tosa.max_pool2d %23 {kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
    %26 = tosa.concat %25, %24 {axis = 3 : i32} : (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) -> tensor<1x4x4x8xf32>
    %27 = tosa.transpose_conv2d %26, %12, %11, %16, %16 {acc_type = f32, out_pad = array<i64: 0, -1, 0, -1>, stride = array<i64: 2, 2>} : (tensor<1x4x4x8xf32>, tensor<3x3x3x8xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x3xf32>
    %28 = tosa.reduce_sum %27 {axis = 1 : i32} : (tensor<1x8x8x3xf32>) -> tensor<1x1x8x3xf32>
    %29 = tosa.reduce_sum %28 {axis = 2 : i32} : (tensor<1x1x8x3xf32>) -> tensor<1x1x1x3xf32>
    %30 = tosa.reshape %29, %5 : (tensor<1x1x1x3xf32>, !tosa.shape<2>) -> tensor<1x3xf32>
    %31 = tosa.mul %30, %4, %9 : (tensor<1x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1x3xf32>
    %32 = tosa.reshape %31, %3 : (tensor<1x3xf32>, !tosa.shape<4>) -> tensor<1x1x1x3xf32>
    %33 = tosa.conv2d %32, %2, %10, %16, %16 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x3xf32>, tensor<5x1x1x3xf32>, tensor<5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x5xf32>
    %34 = tosa.reshape %33, %1 : (tensor<1x1x1x5xf32>, !tosa.shape<2>) -> tensor<1x5xf32>
    %35 = tosa.reduce_max %34 {axis = 1 : i32} : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %36 = tosa.sub %34, %35 : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    %37 = tosa.exp %36 : (tensor<1x5xf32>) -> tensor<1x5xf32>
    %38 = tosa.reduce_sum %37 {axis = 1 : i32} : (tensor<1x5xf32>) -> tensor<1x1xf32>
    %39 = tosa.reciprocal %38 : (tensor<1x1xf32>) -> tensor<1x1xf32>
    %40 = tosa.mul %37, %39, %9 : (tensor<1x5xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1x5xf32>
    return %40 : tensor<1x5xf32>
  }
}
