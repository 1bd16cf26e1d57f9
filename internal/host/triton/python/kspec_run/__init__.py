"""Makes torch and Triton see a GPU, which is the emulator of the `kspec run` that started this process.

A tensor "on cuda" is a CPU tensor whose storage has a tag (storages). Two torch modes keep the tags: one answers what
Python asks about devices (torch_functions), and one runs each operator (torch_operators). Triton compiles as it would
for a GPU (triton_driver), and a launch sends the PTX and the storages to kspec (triton_launcher).
"""
