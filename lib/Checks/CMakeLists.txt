add_meshc_library(Checks USES Frameworks)
