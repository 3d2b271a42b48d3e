add_meshc_library(Analysis USES IR)
