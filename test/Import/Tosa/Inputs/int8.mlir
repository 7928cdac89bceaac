// What tosa-converter-for-tflite 2026.2.0 wrote for a small Keras network with
// random weights, in int8.
module attributes {tf_saved_model.semantics, tfl.description = "MLIR Converted.", tfl.metadata = {CONVERSION_METADATA = "\0C\00\00\00\08\00\0E\00\08\00\04\00\08\00\00\00\10\00\00\00(\00\00\00\00\00\06\00\08\00\04\00\06\00\00\00\04\00\00\00\01\00\00\00\EB\03\00\00\0C\00\18\00\14\00\10\00\0C\00\04\00\0C\00\00\00\E1cu\FC\03\17~\F6\02\00\00\00\02\00\00\00\04\00\00\00\06\00\00\002.22.1\00\00", min_runtime_version = "2.3.0\00\00\00\00\00\00\00\00\00\00\00"}, tfl.schema_version = 3 : i32} {
  func.func @main(%arg0: tensor<1x8x8x3xf32> {tf_saved_model.index_path = ["image"]}) -> (tensor<1x5xf32> {tf_saved_model.index_path = ["output_0"]}) attributes {tf.entry_function = {inputs = "serving_default_image:0", outputs = "StatefulPartitionedCall_1:0"}, tf_saved_model.exported_names = ["serving_default"]} {
    %0 = tosa.const_shape  {values = dense<[3, 3, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %1 = "tosa.const"() <{values = dense<3.906250e-03> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %2 = "tosa.const"() <{values = dense<-1.280000e+02> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %3 = "tosa.const"() <{values = dense<35> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %4 = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
    %5 = "tosa.const"() <{values = dense<-1010580540> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %6 = "tosa.const"() <{values = dense<1515870810> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %7 = "tosa.const"() <{values = dense<536870912> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %8 = "tosa.const"() <{values = dense<4> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %9 = "tosa.const"() <{values = dense<12> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %10 = "tosa.const"() <{values = dense<7> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %11 = "tosa.const"() <{values = dense<1> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %12 = "tosa.const"() <{values = dense<9> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %13 = "tosa.const"() <{values = dense<17> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %14 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
    %15 = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
    %16 = "tosa.const"() <{values = dense<"0xDD00F80045009C002E00D700B200DA002B00D400B000DA0071004B009B003B005D00DB00D2005C005300E900FA009F00F600D7007600AC0095004C00AC00E800D9009A004900BE002E007000A000DD000000390064009B00FE0064000100AD009E00A800EC0085004D007700DB009800C90048004800A1007100D700A8001A0005008700BD007E0001001B00EC009100E2001300FD00BD007100F0007000C90030007B00C9003A00A3003A00D70097009A00B6002200B3008800C100340017004100D000E400A700A4000B00FC009600AE007C00D700DC00AA001900610055002F00C30032009A00D20013002F0047007D00A400F5004500B4006200240033006400D600AC00B7003300F3001700C200C6005E005E00E5001700C4002A001A00D20021002B001100A600250061007C009700840081005E003F00440040007200A7000400AC006F008B00D10064006700A9006B007B00FE0016009200B4004B0094006100D5001300EB009D00F800200039001200EB0093002E00E1007A003A00F000BF00CD00E8005100D7009C00C7002600FB0013009300A00008000C007C0098002F0065006000EE00510055002100DA004D00BF00FA00230065008700D0000B005F00F1008E007A008100C9007A005D00B90059006300FF00F7009200980052008A0066000E004C0068002B00BC0044008B00DA00F90012004B006E00C400FF000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<513xi16>}> : () -> tensor<513xi16>
    %17 = "tosa.const"() <{values = dense<"0x2900D60092005B00330018000C000E001F003D006A00A500EF004700AD002200A5003600D600850042000D00E700D000C700CD00E200050037007800C700250092000E0099003200DB00920058002D00120005000700180038006800A700F4005100BD003800C3005D000600BE0086005D0044003A003F0054007800AC00F0004300A500170099002B00CC007C003D000D00EE00DD00DD00ED000C003C007B00CB002A0099001900A8004800F700B700870067005800580069008A00BC00FE005000B2002500AC004000E50099005F0035001C0013001B0034005E009800E3003F00AB002900B70056000700C8009A007D00710076008D00B400ED0037009200FE007B000A00AA005C001E00F300D800CF00D800F2001D005B00A9000A007C00FF0095003C00F500BF009C008A008A009C00C000F6003E009800040082001200B40069002F000800F300F0000000220056009D00F6006100E00070001300C90091006C0059005A006C009200CA0016007400E5006800FF00A9006500350018000D00160032006100A400F9006200DE006E001000C70090006D005E0062007900A400E30035009B001400A2004300F800C0009D008D009100AA00D60016006A00D3004F00DF0084003D000A00EB00E100EB0009003C008300DE004E00D3006C001A00DC00B3009F009F00B400DE001C007000D8005500E7008F004B001C000200FF000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<513xi16>}> : () -> tensor<513xi16>
    %18 = "tosa.const"() <{values = dense<"0x400062008500A800CB00EE001100340057007A009D00C000E30007002A004E0071009500B800DC000000240047006B008F00B300D700FC002000440068008D00B100D600FA001F00430068008D00B200D700FC00210046006B009000B500DA00000025004B0070009600BC00E10007002D00530079009F00C500EB00110037005E008400AB00D100F8001E0045006C009300B900E00007002E0056007D00A400CB00F3001A00420069009100B800E0000800300058008000A800D000F8002000490071009A00C200EB0013003C0065008E00B700E000090032005B008400AD00D70000002A0053007D00A700D000FA0024004E007800A200CC00F60021004B007500A000CB00F50020004B007500A000CB00F60021004D007800A300CF00FA00250051007D00A800D40000002C0058008400B000DC000900350062008E00BB00E700140041006E009A00C700F50022004F007C00A900D7000400320060008D00BB00E900170045007300A100CF00FE002C005A008900B700E600150044007300A200D10000002F005E008D00BD00EC001C004C007B00AB00DB000B003B006B009B00CB00FC002C005D008D00BE00EE001F0050008100B200E300140046007700A800DA000B003D006F00A100D2000400360069009B00CD00FF00320064009700CA00FC002F0062009500C800FB002F0062009500C900FC00300064009800CC00FF000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<513xi16>}> : () -> tensor<513xi16>
    %19 = "tosa.const"() <{values = dense<"0x550055005500550055005500560056005600560056005600560057005700570057005700570057005800580058005800580058005800580059005900590059005900590059005A005A005A005A005A005A005A005B005B005B005B005B005B005C005C005C005C005C005C005C005D005D005D005D005D005D005D005E005E005E005E005E005E005E005F005F005F005F005F005F006000600060006000600060006000610061006100610061006100620062006200620062006200620063006300630063006300630064006400640064006400640065006500650065006500650066006600660066006600660066006700670067006700670067006800680068006800680068006900690069006900690069006A006A006A006A006A006A006B006B006B006B006B006C006C006C006C006C006C006D006D006D006D006D006D006E006E006E006E006E006E006F006F006F006F006F007000700070007000700070007100710071007100710071007200720072007200720073007300730073007300740074007400740074007400750075007500750075007600760076007600760076007700770077007700770078007800780078007800790079007900790079007A007A007A007A007A007B007B007B007B007B007B007C007C007C007C007C007D007D007D007D007D007E007E007E007E007E007F007F007F007F007F000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<513xi16>}> : () -> tensor<513xi16>
    %20 = tosa.const_shape  {values = dense<[1, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %21 = "tosa.const"() <{values = dense<[39, 38, 39, 39, 38]> : tensor<5xi8>}> : () -> tensor<5xi8>
    %22 = "tosa.const"() <{values = dense<[1924970596, 1219203389, 1421561602, 1355500208, 1185392275]> : tensor<5xi32>}> : () -> tensor<5xi32>
    %23 = "tosa.const"() <{values = dense<36> : tensor<1xi8>}> : () -> tensor<1xi8>
    %24 = tosa.const_shape  {values = dense<[5, 1, 1, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %25 = "tosa.const"() <{values = dense<[-3623, 4820, -26846, -11954, -1364]> : tensor<5xi32>}> : () -> tensor<5xi32>
    %26 = "tosa.const"() <{values = dense<[[126, 127, -54], [53, -123, -127], [-100, -127, -27], [112, -127, -51], [-127, 20, 2]]> : tensor<5x3xi8>}> : () -> tensor<5x3xi8>
    %27 = "tosa.const"() <{values = dense<33> : tensor<1xi8>}> : () -> tensor<1xi8>
    %28 = "tosa.const"() <{values = dense<1385720239> : tensor<1xi32>}> : () -> tensor<1xi32>
    %29 = "tosa.const"() <{values = dense<40> : tensor<3xi8>}> : () -> tensor<3xi8>
    %30 = "tosa.const"() <{values = dense<[1730902281, 1775304530, 1780755163]> : tensor<3xi32>}> : () -> tensor<3xi32>
    %31 = "tosa.const"() <{values = dense<-48> : tensor<1xi8>}> : () -> tensor<1xi8>
    %32 = "tosa.const"() <{values = dense<[110, -462, 4856]> : tensor<3xi32>}> : () -> tensor<3xi32>
    %33 = "tosa.const"() <{values = dense<"0xC5D2A2DA2B1FE1071CC307B5D162FDB76B515007173B6D412641621D38F250EA0B682FE5185E32474839EA8B4A3D815D0F4C2DC67E81C928662E9084A902BD2AEB43D20E1193A9F251EDCC644E1832C6D300580652B89D616F0E6576FE087A73F39506F82AAC1F2AA856649EAC500CB05CE6E8B9AD7E471AE8FBE1D68B221CF1A9401708E4907F27093C9120F75DCADE8A9FD629194FBBC028BF347A6F279DAAFFCA2E00ACD66C789A28FF461CE8DBCA06B1814367F79E339418C52E03EA3B20639C7B2B6C35E1E41E9AF93818E9310C0A8E5060E21C3A7B"> : tensor<3x3x3x8xi8>}> : () -> tensor<3x3x3x8xi8>
    %34 = "tosa.const"() <{values = dense<34> : tensor<1xi8>}> : () -> tensor<1xi8>
    %35 = tosa.const_shape  {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
    %36 = tosa.const_shape  {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
    %37 = tosa.const_shape  {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %38 = "tosa.const"() <{values = dense<-116> : tensor<1xi8>}> : () -> tensor<1xi8>
    %39 = "tosa.const"() <{values = dense<49> : tensor<1xi8>}> : () -> tensor<1xi8>
    %40 = "tosa.const"() <{values = dense<1308042664> : tensor<1xi32>}> : () -> tensor<1xi32>
    %41 = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
    %42 = "tosa.const"() <{values = dense<1926224010> : tensor<1xi32>}> : () -> tensor<1xi32>
    %43 = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
    %44 = "tosa.const"() <{values = dense<-107> : tensor<1xi8>}> : () -> tensor<1xi8>
    %45 = "tosa.const"() <{values = dense<39> : tensor<1xi8>}> : () -> tensor<1xi8>
    %46 = "tosa.const"() <{values = dense<1442781440> : tensor<1xi32>}> : () -> tensor<1xi32>
    %47 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
    %48 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
    %49 = "tosa.const"() <{values = dense<"0xBDBDBEBEBFBFC0C0C0C1C1C2C2C3C3C3C4C4C5C5C6C6C7C7C8C8C8C9C9CACACBCBCCCCCDCDCECECFCFD0D0D1D1D2D2D3D3D4D4D5D5D6D6D7D7D8D8D9D9DADADBDBDCDCDDDDDEDEDFE0E0E1E1E2E2E3E3E4E4E5E5E6E7E7E8E8E9E9EAEAEBECECEDEDEEEEEFEFF0F1F1F2F2F3F3F4F5F5F6F6F7F7F8F9F9FAFAFBFBFCFDFDFEFEFFFF00010102020303040505060607070809090A0A0B0B0C0D0D0E0E0F0F1011111212131314141516161717181819191A1B1B1C1C1D1D1E1E1F1F202021222223232424252526262727282829292A2A2B2B2C2C2D2D2E2E2F2F3030313132323333343435353636373738383839393A3A3B3B3C3C3D3D3D3E3E3F3F40404041"> : tensor<256xi8>}> : () -> tensor<256xi8>
    %50 = "tosa.const"() <{values = dense<39> : tensor<4xi8>}> : () -> tensor<4xi8>
    %51 = "tosa.const"() <{values = dense<[2089907664, 1937528958, 1972294102, 2024219150]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %52 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
    %53 = "tosa.const"() <{values = dense<[1469, -1350, 1446, 1357]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %54 = "tosa.const"() <{values = dense<[[[[127, -37, -80, 118], [-15, -109, -72, 77], [-85, 115, 106, -127]], [[107, -34, -127, -39], [35, 53, -87, -21], [-20, -75, 57, 35]], [[-37, 127, 20, -106], [-65, -86, 28, 83], [-103, 21, -41, -18]]]]> : tensor<1x3x3x4xi8>}> : () -> tensor<1x3x3x4xi8>
    %55 = "tosa.const"() <{values = dense<38> : tensor<4xi8>}> : () -> tensor<4xi8>
    %56 = "tosa.const"() <{values = dense<[1523577842, 1388865637, 1562182953, 1550353468]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %57 = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
    %58 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %59 = "tosa.const"() <{values = dense<11> : tensor<1xi8>}> : () -> tensor<1xi8>
    %60 = "tosa.const"() <{values = dense<[-501, -554, -941, 1090]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %61 = "tosa.const"() <{values = dense<"0xC503163318C9E65BFD0CE0A4512C8107A30C5F909C546A4844A50DC6952A8931EC3900564440CAE5F2128110700695F89AE093ADAD127E1B37BB2DD4104EC2CA46704913E278A72B3C4A8D03B23381EC7E70D4D786BECEE4474FD381AD539B85C3FBE7D93DB146D7126F8AEB"> : tensor<4x3x3x3xi8>}> : () -> tensor<4x3x3x3xi8>
    %62 = "tosa.const"() <{values = dense<11> : tensor<1x1x1x1xi32>}> : () -> tensor<1x1x1x1xi32>
    %63 = "tosa.const"() <{values = dense<35.63134> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %64 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %65 = tosa.mul %arg0, %63, %64 : (tensor<1x8x8x3xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x8x8x3xf32>
    %66 = tosa.cast %65 : (tensor<1x8x8x3xf32>) -> tensor<1x8x8x3xi32>
    %67 = tosa.add %66, %62 : (tensor<1x8x8x3xi32>, tensor<1x1x1x1xi32>) -> tensor<1x8x8x3xi32>
    %68 = tosa.cast %67 : (tensor<1x8x8x3xi32>) -> tensor<1x8x8x3xi8>
    %69 = tosa.conv2d %68, %61, %60, %59, %64 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x3xi8>, tensor<4x3x3x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x4xi32>
    %70 = tosa.rescale %69, %56, %55, %58, %57 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
    %71 = tosa.clamp %70 {max_val = 127 : i8, min_val = -128 : i8} : (tensor<1x4x4x4xi8>) -> tensor<1x4x4x4xi8>
    %72 = tosa.reshape %54, %0 : (tensor<1x3x3x4xi8>, !tosa.shape<4>) -> tensor<3x3x4x1xi8>
    %73 = tosa.depthwise_conv2d %71, %72, %53, %57, %64 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x4xi8>, tensor<3x3x4x1xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x4xi32>
    %74 = tosa.rescale %73, %51, %50, %58, %52 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
    %75 = tosa.table %74, %49 : (tensor<1x4x4x4xi8>, tensor<256xi8>) -> tensor<1x4x4x4xi8>
    %76 = tosa.rescale %74, %48, %47, %52, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x4x4x4xi32>
    %77 = tosa.rescale %75, %48, %47, %57, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x4x4x4xi32>
    %78 = tosa.mul %76, %77, %64 : (tensor<1x4x4x4xi32>, tensor<1x4x4x4xi32>, tensor<1xi8>) -> tensor<1x4x4x4xi32>
    %79 = tosa.rescale %78, %46, %45, %58, %44 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
    %80 = tosa.rescale %71, %48, %43, %57, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x4x4x4xi32>
    %81 = tosa.rescale %80, %42, %41, %58, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x4x4x4xi32>
    %82 = tosa.rescale %79, %48, %59, %44, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x4x4x4xi32>
    %83 = tosa.add %81, %82 : (tensor<1x4x4x4xi32>, tensor<1x4x4x4xi32>) -> tensor<1x4x4x4xi32>
    %84 = tosa.rescale %83, %40, %39, %58, %38 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
    %85 = tosa.resize %84, %37, %36, %35 {mode = BILINEAR} : (tensor<1x4x4x4xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x4xi32>
    %86 = tosa.rescale %85, %48, %34, %58, %64 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x8x8x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x8x4xi8>
    %87 = tosa.avg_pool2d %86, %64, %64 {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
    %88 = tosa.max_pool2d %86 {kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x8x8x4xi8>) -> tensor<1x4x4x4xi8>
    %89 = tosa.concat %88, %87 {axis = 3 : i32} : (tensor<1x4x4x4xi8>, tensor<1x4x4x4xi8>) -> tensor<1x4x4x8xi8>
    %90 = tosa.transpose_conv2d %89, %33, %32, %38, %64 {acc_type = i32, out_pad = array<i64: 0, -1, 0, -1>, stride = array<i64: 2, 2>} : (tensor<1x4x4x8xi8>, tensor<3x3x3x8xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x3xi32>
    %91 = tosa.rescale %90, %30, %29, %58, %31 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x8x8x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x8x3xi8>
    %92 = tosa.rescale %91, %48, %47, %31, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x8x8x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x8x8x3xi32>
    %93 = tosa.reduce_sum %92 {axis = 1 : i32} : (tensor<1x8x8x3xi32>) -> tensor<1x1x8x3xi32>
    %94 = tosa.reduce_sum %93 {axis = 2 : i32} : (tensor<1x1x8x3xi32>) -> tensor<1x1x1x3xi32>
    %95 = tosa.rescale %94, %28, %27, %58, %57 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x1x1x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x1x3xi8>
    %96 = tosa.reshape %26, %24 : (tensor<5x3xi8>, !tosa.shape<4>) -> tensor<5x1x1x3xi8>
    %97 = tosa.conv2d %95, %96, %25, %57, %64 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x3xi8>, tensor<5x1x1x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x5xi32>
    %98 = tosa.rescale %97, %22, %21, %58, %23 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x1x1x5xi32>, tensor<5xi32>, tensor<5xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x1x5xi8>
    %99 = tosa.reshape %98, %20 : (tensor<1x1x1x5xi8>, !tosa.shape<2>) -> tensor<1x5xi8>
    %100 = tosa.rescale %99, %48, %47, %23, %58 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x5xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x5xi32>
    %101 = tosa.reduce_max %100 {axis = 1 : i32} : (tensor<1x5xi32>) -> tensor<1x1xi32>
    %102 = tosa.sub %100, %101 : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %103 = tosa.rescale %102, %48, %15, %58, %14 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x5xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<1x5xi16>
    %104 = tosa.table %103, %19 : (tensor<1x5xi16>, tensor<513xi16>) -> tensor<1x5xi32>
    %105 = tosa.table %103, %18 : (tensor<1x5xi16>, tensor<513xi16>) -> tensor<1x5xi32>
    %106 = tosa.table %103, %17 : (tensor<1x5xi16>, tensor<513xi16>) -> tensor<1x5xi32>
    %107 = tosa.table %103, %16 : (tensor<1x5xi16>, tensor<513xi16>) -> tensor<1x5xi32>
    %108 = tosa.logical_left_shift %104, %13 : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %109 = tosa.logical_left_shift %105, %12 : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %110 = tosa.logical_left_shift %106, %11 : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %111 = tosa.arithmetic_right_shift %107, %10 {round = true} : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %112 = tosa.add %108, %109 : (tensor<1x5xi32>, tensor<1x5xi32>) -> tensor<1x5xi32>
    %113 = tosa.add %112, %110 : (tensor<1x5xi32>, tensor<1x5xi32>) -> tensor<1x5xi32>
    %114 = tosa.add %113, %111 : (tensor<1x5xi32>, tensor<1x5xi32>) -> tensor<1x5xi32>
    %115 = tosa.arithmetic_right_shift %114, %9 {round = true} : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %116 = tosa.reduce_sum %115 {axis = 1 : i32} : (tensor<1x5xi32>) -> tensor<1x1xi32>
    %117 = tosa.clz %116 : (tensor<1x1xi32>) -> tensor<1x1xi32>
    %118 = tosa.sub %117, %11 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %119 = tosa.logical_left_shift %116, %118 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %120 = tosa.mul %119, %5, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %121 = tosa.add %120, %6 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %122 = tosa.mul %121, %119, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %123 = tosa.sub %7, %122 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %124 = tosa.mul %121, %123, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %125 = tosa.mul %124, %8, %64 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %126 = tosa.add %121, %125 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %127 = tosa.mul %126, %119, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %128 = tosa.sub %7, %127 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %129 = tosa.mul %126, %128, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %130 = tosa.mul %129, %8, %64 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %131 = tosa.add %126, %130 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %132 = tosa.mul %131, %119, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %133 = tosa.sub %7, %132 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %134 = tosa.mul %131, %133, %4 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %135 = tosa.mul %134, %8, %64 : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x1xi32>
    %136 = tosa.add %131, %135 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %137 = tosa.mul %114, %136, %47 : (tensor<1x5xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<1x5xi32>
    %138 = tosa.sub %3, %117 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %139 = tosa.arithmetic_right_shift %137, %138 {round = true} : (tensor<1x5xi32>, tensor<1x1xi32>) -> tensor<1x5xi32>
    %140 = tosa.rescale %139, %48, %47, %58, %57 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x5xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x5xi8>
    %141 = tosa.cast %140 : (tensor<1x5xi8>) -> tensor<1x5xf32>
    %142 = tosa.sub %141, %2 : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
    %143 = tosa.mul %142, %1, %64 : (tensor<1x5xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1x5xf32>
    return %143 : tensor<1x5xf32>
  }
}
