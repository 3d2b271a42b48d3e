add_meshc_library(Workspace USES Frontend Report Git)
