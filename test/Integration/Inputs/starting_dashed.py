"""Takes its local rank in either spelling."""

import argparse

import helpers

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", "--local-rank", type=int)
parser.parse_args()

helpers.join()
helpers.finish()
