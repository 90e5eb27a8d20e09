package io.ringstream.cli.cluster;

import io.ringstream.Ringstream;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.cli.console.Table;
import picocli.CommandLine.Mixin;

/** The base class of commands that have the connection options and {@code --json}. */
public abstract class ClusterCommand implements Runnable {
    @Mixin
    protected OutputOptions output = new OutputOptions();

    @Mixin
    protected ClusterOptions clusterOptions = new ClusterOptions();

    /**
     * Prints a warning if a stream does not exist, so that a misspelled name is not mistaken for an idle stream.
     *
     * @param client a connected client
     * @param stream the name of the stream that the command waits for
     */
    protected void warnIfStreamMissing(Ringstream client, String stream) {
        if (client.streams().stream().noneMatch(info -> info.name().equals(stream))) {
            output.getErr()
                    .println("ringstream: Waiting for stream '" + Table.sanitize(stream)
                            + "', which does not exist yet");
        }
    }
}
