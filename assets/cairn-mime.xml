<?xml version="1.0" encoding="UTF-8"?>
<!-- shared-mime-info knows plain cores, as application/x-core, by their contents. These are the compressed ones. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-compressed-core">
    <comment>Compressed core dump</comment>
    <generic-icon name="application-x-executable"/>
    <glob pattern="core.*.zst" weight="60"/>
    <glob pattern="core.*.lz4" weight="60"/>
    <glob pattern="core.*.xz" weight="60"/>
    <glob pattern="*.core.zst" weight="60"/>
    <glob pattern="*.core.lz4" weight="60"/>
    <glob pattern="*.core.xz" weight="60"/>
    <glob pattern="*.core.gz" weight="60"/>
  </mime-type>
</mime-info>
