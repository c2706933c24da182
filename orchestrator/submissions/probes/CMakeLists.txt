cmake_minimum_required(VERSION 3.10)
project(probe C)
add_executable(probe probe.c)
