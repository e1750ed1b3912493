<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-safetensors">
    <comment>safetensors file</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.safetensors"/>
    <glob pattern="*.safetensors.index.json"/>
    <glob pattern="*.safetensors.lz4"/>
    <glob pattern="*.safetensors.zst"/>
  </mime-type>
  <mime-type type="application/x-gguf">
    <comment>GGUF model</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.gguf"/>
  </mime-type>
  <mime-type type="application/x-pytorch">
    <comment>PyTorch checkpoint</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.pt"/>
    <glob pattern="*.pth"/>
    <glob pattern="*.pt2"/>
    <glob pattern="*.ckpt"/>
  </mime-type>
  <mime-type type="application/x-numpy">
    <comment>NumPy arrays</comment>
    <icon name="tensorloupe"/>
    <glob pattern="*.npy"/>
    <glob pattern="*.npz"/>
  </mime-type>
</mime-info>
