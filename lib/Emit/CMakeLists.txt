add_meshc_library(Emit USES Frameworks)
