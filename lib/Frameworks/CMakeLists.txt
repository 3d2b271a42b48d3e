add_meshc_library(Frameworks USES Analysis Syntax)
