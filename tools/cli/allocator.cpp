// Read by jemalloc as the program starts. A large pool is hundreds of megabytes that are read in no
// particular order, which goes about a quarter faster on huge pages.
extern "C" {
const char* malloc_conf = "thp:always";
}
