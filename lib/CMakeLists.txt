# A folder uses only those above it.

# These link no MLIR.
add_subdirectory(Support)
add_subdirectory(Numerics)
add_subdirectory(Machine)
add_subdirectory(Emulator)
add_subdirectory(CApi)
add_subdirectory(Data)
add_subdirectory(Run)
add_subdirectory(Report)

add_subdirectory(Dialect)
add_subdirectory(Interpreter)
add_subdirectory(Import)
add_subdirectory(Transforms/Simplify)
add_subdirectory(Transforms/Quantize)
add_subdirectory(Transforms/Dump)
add_subdirectory(Transforms/Tile)
add_subdirectory(Transforms/Allocate)
add_subdirectory(Transforms/Schedule)
add_subdirectory(Transforms/Partition)
add_subdirectory(Export)
add_subdirectory(Driver)
