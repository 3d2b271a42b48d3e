add_meshc_library(Plan USES Checks)
