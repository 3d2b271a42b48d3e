add_meshc_library(Emit USES Frontend)
