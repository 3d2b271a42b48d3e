add_meshc_library(Python USES Support)
