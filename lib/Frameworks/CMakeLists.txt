add_meshc_library(Frameworks USES Engines Shell)
