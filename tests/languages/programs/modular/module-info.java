module example {
    requires dev.zonda;
}
