add_meshc_library(Engines USES Config)
