<?xml version="1.0" encoding="UTF-8"?>
<!-- shared-mime-info knows plain cores, as application/x-core, by their contents. These are the other forms. -->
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
  <mime-type type="application/x-cairn-pack">
    <comment>Core dump with its files</comment>
    <generic-icon name="application-x-executable"/>
    <sub-class-of type="application/zstd"/>
    <glob pattern="*.cairn" weight="60"/>
  </mime-type>
  <mime-type type="application/x-minidump">
    <comment>Minidump</comment>
    <generic-icon name="application-x-executable"/>
    <magic priority="50"><match type="string" offset="0" value="MDMP"/></magic>
    <glob pattern="*.dmp"/>
  </mime-type>
</mime-info>
