add_meshc_library(Shell USES Support)
