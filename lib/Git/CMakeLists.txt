add_meshc_library(Git USES Support)
