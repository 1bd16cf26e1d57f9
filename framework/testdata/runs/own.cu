// Its kernel has no fault, but its own test fails.
__global__ void idle() {}

int main() {
  idle<<<1, 1>>>();
  return 3;
}
