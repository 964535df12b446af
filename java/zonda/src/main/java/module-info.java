/** Ordinary Java on GPUs and on the CPU's vector units. Start at {@link dev.zonda.Device}. */
module dev.zonda {
    exports dev.zonda;
    exports dev.zonda.levelzero;

    uses dev.zonda.LibraryProvider;
}
