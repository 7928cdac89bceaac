/* The C interface through which a host drives the emulated device (I6).
 *
 * A function that can fail returns NULL on success, and otherwise an error that
 * the caller frees. One device serves one thread at a time; separate devices
 * share nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct shiftnpu_error shiftnpu_error;

/* Valid until the error is freed. */
const char *shiftnpu_error_message(const shiftnpu_error *error);
void shiftnpu_error_free(shiftnpu_error *error);

/* A program, and the memories of the system that it was compiled for. */
typedef struct shiftnpu_device shiftnpu_device;

/* Both verify the program, and leave NULL in `*device` if they fail. The caller
 * may free `bytes` afterwards. */
shiftnpu_error *shiftnpu_load_file(const char *path, shiftnpu_device **device);
shiftnpu_error *shiftnpu_load_memory(const void *bytes, size_t size,
                                     shiftnpu_device **device);
void shiftnpu_free(shiftnpu_device *device);

typedef int32_t shiftnpu_type;
enum {
  SHIFTNPU_FLOAT32,
  SHIFTNPU_FLOAT16,
  SHIFTNPU_FLOAT64,
  SHIFTNPU_INT8,
  SHIFTNPU_INT16,
  SHIFTNPU_INT32,
  SHIFTNPU_INT64,
  SHIFTNPU_UINT8,
  SHIFTNPU_UINT16,
  SHIFTNPU_UINT32,
  SHIFTNPU_UINT64,
  SHIFTNPU_BOOL, /* a byte */
  SHIFTNPU_BFLOAT16
};

/* An input or output, as the source model declares it. */
typedef struct shiftnpu_port {
  const char *name;
  shiftnpu_type type;
  size_t rank;
  const int64_t *shape;
  size_t elements;
} shiftnpu_port;

/* A port lives as long as its device. Past the last one they give NULL. Where
 * entry points differ, it has the shape of the last run, and before any that of
 * the first entry point. */
size_t shiftnpu_input_count(const shiftnpu_device *device);
size_t shiftnpu_output_count(const shiftnpu_device *device);
const shiftnpu_port *shiftnpu_input(const shiftnpu_device *device,
                                    size_t index);
const shiftnpu_port *shiftnpu_output(const shiftnpu_device *device,
                                     size_t index);

/* Copies an input: row-major in the port's shape, and of any type. It stands
 * for all runs until it is written again. Where entry points differ, the number
 * of elements picks the shape. */
shiftnpu_error *shiftnpu_write(shiftnpu_device *device, const char *name,
                               shiftnpu_type type, const void *values,
                               size_t elements);

/* The same with the shape given, for an input that has several free sizes. */
shiftnpu_error *shiftnpu_write_shaped(shiftnpu_device *device, const char *name,
                                      shiftnpu_type type, const void *values,
                                      size_t rank, const int64_t *shape);

/* Runs one inference on the calling thread, by the entry point that suits the
 * inputs' shapes. It fails for inputs so unlike the calibration data that the
 * outputs are void, and for more tokens than the cache has room for. */
shiftnpu_error *shiftnpu_run(shiftnpu_device *device);

/* Empties the cache, and sets all other state on the device to zeros. */
shiftnpu_error *shiftnpu_reset_state(shiftnpu_device *device);

/* Restarts the values of the random inputs that were never written. Each run
 * draws new ones, and the seed is 0 at first. */
shiftnpu_error *shiftnpu_seed(shiftnpu_device *device, uint64_t seed);

/* If nonzero, later runs give the machine's bits for such inputs too. */
shiftnpu_error *shiftnpu_allow_saturation(shiftnpu_device *device,
                                          int32_t allow);

/* Copies an output of the last run, converted to `type`. */
shiftnpu_error *shiftnpu_read(const shiftnpu_device *device, const char *name,
                              shiftnpu_type type, void *values,
                              size_t elements);

/* How many of an input's values lay beyond its format in the last run. */
shiftnpu_error *shiftnpu_saturated(const shiftnpu_device *device,
                                   const char *name, int64_t *count);

/* Of one inference. They come from a model, not from silicon. */
/* NOLINTBEGIN(readability-identifier-naming) */
typedef struct shiftnpu_statistics {
  int64_t cycles;
  int64_t interval_cycles;
  int64_t macs;
  int64_t dram_bytes;
  double utilization;
  double passes_per_mac;
  double energy_pj;
  /* Nonzero if the program was calibrated on random data, so that its outputs
   * mean nothing. */
  int32_t timing_only;
  /* All that `npu-run --stats` writes: layers, devices and links too. */
  const char *json;
} shiftnpu_statistics;
/* NOLINTEND(readability-identifier-naming) */

/* Of the entry point that ran last, or else of the first. The statistics live
 * as long as the device. */
shiftnpu_error *shiftnpu_get_statistics(shiftnpu_device *device,
                                        const shiftnpu_statistics **statistics);

/* A program has one entry point or more. A name is as in "batch=4", lives as
 * long as the device, and is NULL past the last one. */
size_t shiftnpu_entry_count(const shiftnpu_device *device);
const char *shiftnpu_entry_name(const shiftnpu_device *device, size_t index);
shiftnpu_error *
shiftnpu_get_entry_statistics(shiftnpu_device *device, size_t index,
                              const shiftnpu_statistics **statistics);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
