package io.ringstream.internal.transfer;

import io.ringstream.CopyProgress;
import io.ringstream.ImportReport;
import io.ringstream.Range;
import io.ringstream.RedisStream;
import io.ringstream.RingstreamException;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.scan.RangeScan;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The entry point of this package. It wires the classes of one import or export together. */
public final class TransferServices {
    private final Client client;

    /** @param client the client of the cluster to import into or export from */
    public TransferServices(Client client) {
        this.client = client;
    }

    /**
     * Imports the entries of an external stream that earlier runs have not imported.
     *
     * @param streamName the target stream, which is created if it does not exist
     * @param source the external stream
     * @param withGroups whether to import the positions of the source's consumer groups too
     * @param groupNameValidator returns a valid group name, and throws {@link IllegalArgumentException} for any other
     * @param progressListener receives the progress after each page
     * @return what this run imported
     * @throws RingstreamException if a server fails, if another import is running, or if the source does not continue the target
     */
    public ImportReport importStream(
            String streamName,
            RedisStream source,
            boolean withGroups,
            UnaryOperator<String> groupNameValidator,
            Consumer<CopyProgress> progressListener) {
        ProtocolEngine engine = client.getEngine();
        var target = new ImportTarget(
                client,
                engine.getContext().stateStore(),
                engine.getFetchServices().getEndOffsetFetcher(),
                engine.getAdminServices().getGroupAdmin(),
                engine.getConsumerManager()::createImportLease,
                engine.getProducerManager(),
                streamName);
        try (ExternalStreamClient sourceClient = openExternalStream(source)) {
            return new Importer(source, sourceClient, target, client.getMaxRecordBytes(), progressListener)
                    .importStream(withGroups, groupNameValidator);
        }
    }

    /**
     * Exports a range of records to a new external stream.
     *
     * @param streamName the source stream
     * @param target the external stream, which must not exist
     * @param range the records to export
     * @param progressListener receives the progress after each page
     * @return the number of exported records
     * @throws IllegalArgumentException if {@code range} is reversed
     * @throws RingstreamException if a server fails, or if {@code target} exists
     */
    public long exportRange(
            String streamName, RedisStream target, Range range, Consumer<CopyProgress> progressListener) {
        if (range.newestFirst()) {
            throw new IllegalArgumentException(
                    "an export writes the oldest record first, so its range cannot be reversed");
        }
        try (ExternalStreamClient targetClient = openExternalStream(target)) {
            return new Exporter(target, targetClient, progressListener)
                    .exportRecords(() -> RangeScan.open(client, streamName, range));
        }
    }

    private ExternalStreamClient openExternalStream(RedisStream stream) {
        RedisUri uri = RedisUri.parse(stream.uri());
        return new ExternalStreamClient(
                uri.address(), client.createConnectionConfig(uri, stream.sentinelCredentials()), stream.name());
    }
}
