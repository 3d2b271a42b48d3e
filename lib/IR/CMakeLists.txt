add_meshc_library(IR USES Support)
