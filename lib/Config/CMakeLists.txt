add_meshc_library(Config USES Analysis Syntax)
