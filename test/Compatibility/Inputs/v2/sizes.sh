# shellcheck shell=bash disable=SC2034
BATCH=7
