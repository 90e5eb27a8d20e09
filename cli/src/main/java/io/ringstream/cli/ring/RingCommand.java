package io.ringstream.cli.ring;

import picocli.CommandLine.Command;

/** The {@code ring} command, whose subcommands analyze key placement. */
@Command(
        name = "ring",
        description = "Explore how keys are placed on nodes. Requires no Redis server.",
        subcommands = CompareCommand.class)
public final class RingCommand {}
