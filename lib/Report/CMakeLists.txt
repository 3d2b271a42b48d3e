add_meshc_library(Report USES Checks)
