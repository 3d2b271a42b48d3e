add_meshc_library(Frontend USES Frameworks Launch Python)
