/* Classifies a grey image with the demo's network, from plain C. The host reads
 * and scales the pixels, the device runs the model, and the host turns its
 * scores into a probability.
 *
 *   classify model.npu image.pgm */
#include <math.h>
#include <shiftnpu.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10 };

static const char *const names[CLASSES] = {
    "T-shirt", "trousers", "pullover", "dress", "coat",
    "sandal",  "shirt",    "sneaker",  "bag",   "ankle boot"};

static void check(shiftnpu_error *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", shiftnpu_error_message(error));
  shiftnpu_error_free(error);
  exit(1);
}

/* Reads a binary PGM file into values from 0 to 1. Returns 0 if it cannot. */
static int read_image(const char *path, float *image) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return 0;
  int width = 0, height = 0, white = 0;
  unsigned char pixels[PIXELS];
  int ok = fscanf(file, "P5 %4d %4d %4d%*c", &width, &height, &white) == 3 &&
           width == SIDE && height == SIDE && white > 0 && white < 256 &&
           fread(pixels, 1, PIXELS, file) == PIXELS;
  fclose(file);
  for (int n = 0; ok && n < PIXELS; ++n)
    image[n] = (float)pixels[n] / (float)white;
  return ok;
}

static void print_best(const float *scores) {
  int best = 0;
  for (int n = 1; n < CLASSES; ++n)
    best = scores[n] > scores[best] ? n : best;
  double total = 0;
  for (int n = 0; n < CLASSES; ++n)
    total += exp(scores[n] - scores[best]);
  printf("%s, with probability %.2f\n", names[best], 1 / total);
}

int main(int argc, char **argv) {
  float image[PIXELS], scores[CLASSES];
  if (argc != 3 || !read_image(argv[2], image)) {
    fprintf(stderr,
            "error: expected a program and a 28 x 28 binary PGM file\n");
    return 1;
  }

  shiftnpu_device *device;
  check(shiftnpu_load_file(argv[1], &device));
  const shiftnpu_port *input = shiftnpu_input(device, 0);
  const shiftnpu_port *output = shiftnpu_output(device, 0);
  check(shiftnpu_write(device, input ? input->name : "", SHIFTNPU_FLOAT32,
                       image, PIXELS));
  check(shiftnpu_run(device));
  check(shiftnpu_read(device, output ? output->name : "", SHIFTNPU_FLOAT32,
                      scores, CLASSES));
  print_best(scores);

  const shiftnpu_statistics *statistics;
  check(shiftnpu_get_statistics(device, &statistics));
  printf("%lld cycles\n", (long long)statistics->cycles);
  shiftnpu_free(device);
  return 0;
}
