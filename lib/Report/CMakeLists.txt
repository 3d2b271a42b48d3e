add_meshc_library(Report USES Plan)
