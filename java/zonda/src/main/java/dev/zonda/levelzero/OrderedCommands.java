package dev.zonda.levelzero;

/** A list, the event that its commands signal or null, and then the events that they wait for. */
record OrderedCommands(ZeObject[] objects) implements ZeCommands {}
