"""Reads a metric of torchmetrics, which gathers the states of all ranks."""

import argparse

import helpers
import torch
import torchmetrics

parser = argparse.ArgumentParser()
parser.add_argument("--compute")
args = parser.parse_args()

helpers.join()
metric = torchmetrics.MeanMetric()
metric.update(torch.ones(4))
if args.compute == "all" or helpers.is_main():
    metric.compute()
helpers.finish()
