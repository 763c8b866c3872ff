"""Tests of libmxnet.so, and through it of the table of MXNet's operators."""
