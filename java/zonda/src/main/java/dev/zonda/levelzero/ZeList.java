package dev.zonda.levelzero;

/** A command list of either kind. */
public abstract sealed class ZeList extends ZeResource implements ZeCommands permits ZeCommandList, ZeImmediateList {
    ZeList(long id) {
        super(id);
    }
}
