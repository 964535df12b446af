/** Ordinary Java on GPUs and on the CPU's vector units. Start at {@link dev.zonda.Device}. */
module dev.zonda {
    exports dev.zonda;

    uses dev.zonda.LibraryProvider;
}
