package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The typed calls of the append scripts, for one producer. Confined to the event loop.
 *
 * <p>A small batch is sent inline, as arguments of the script. Lua hashes every byte of its arguments, so a large batch is staged:
 * plain commands add its entries after the script, in one transaction. See append_staged.lua. In paired runs, a bulk load
 * without staging took 40% more CPU on the nodes, and was 10% slower.
 */
public final class AppendRpc implements AppendClient {
    private final EventLoop loop;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final int minStagedBytes;
    private final RequestBatcher batcher;
    private final Supplier<ScriptCall> inlineCalls;
    private final Supplier<ScriptCall> inlineCallsAllowingOom;
    private final Supplier<ScriptCall> stagedCalls;
    private final Map<NodeState, CompletableFuture<Void>> clockRefreshes = new HashMap<>();

    /**
     * @param nodeClient sends the calls
     * @param producerId identifies this producer's state on the heads
     * @param minStagedBytes the {@link EncodedBatch#estimateCostBytes cost} from which a batch is staged
     * @param maxCallBytes the limit on the cost of the batches in one call
     */
    public AppendRpc(NodeClient nodeClient, long producerId, int minStagedBytes, int maxCallBytes) {
        this.loop = nodeClient.getLoop();
        this.nodeClient = nodeClient;
        this.healthTracker = nodeClient.getHealthTracker();
        this.minStagedBytes = minStagedBytes;
        byte[] notificationKey = nodeClient.getKeys().getNotificationStreamKey().getBytes(UTF_8);
        byte[] producerField = RedisKeys.getProducerStateField(producerId).getBytes(UTF_8);
        Function<Script, Supplier<ScriptCall>> createFactory =
                script -> () -> new ScriptCall(script).addKey(notificationKey).addArgument(producerField);
        this.inlineCalls = createFactory.apply(Script.APPEND_INLINE);
        this.inlineCallsAllowingOom = createFactory.apply(Script.APPEND_INLINE_ALLOWING_OOM);
        this.stagedCalls = createFactory.apply(Script.APPEND_STAGED);
        this.batcher = new RequestBatcher(loop, nodeClient::runScript, maxCallBytes, inlineCalls);
    }

    @Override
    public AppendTarget createTarget(PartitionId partition, Segment segment) {
        return new AppendTarget(nodeClient.getKeys(), partition, segment);
    }

    @Override
    public void awaitCapacity(NodeState node, Runnable action) {
        batcher.awaitCapacity(node, action);
    }

    @Override
    public boolean isLarge(EncodedBatch batch) {
        return batch.estimateCostBytes() >= minStagedBytes;
    }

    @Override
    public @Nullable Long estimateClockMillis(NodeState node) {
        return healthTracker.estimateClockMillis(node);
    }

    @Override
    public CompletableFuture<Void> refreshClock(NodeState node) {
        clockRefreshes.values().removeIf(CompletableFuture::isDone);
        return clockRefreshes.computeIfAbsent(node, _ -> Futures.toVoid(nodeClient.checkNode(node)));
    }

    @Override
    public CompletableFuture<AppendResponse> appendAtHead(AppendRequest request, long earliestMillis) {
        var call = new HeadCall(request, earliestMillis);
        return mayStage(request) && call.clock.isFresh(loop.nowMicros())
                ? submit(request, stagedCalls, call::encodeStaged, call::decode)
                : submit(request, inlineCalls, call::encodeInline, call::decode);
    }

    @Override
    public CompletableFuture<AppendResponse> appendAtFollower(AppendRequest request, BatchAssignment assignment) {
        // A follower that is out of memory still stores what its head has stored, so the batch is not left in doubt.
        boolean isOutOfMemory = healthTracker.getMemoryFailure(request.node()) != null;
        return mayStage(request) && !isOutOfMemory
                ? submit(
                        request,
                        stagedCalls,
                        call -> encodeStaged(call, request, assignment),
                        AppendRpc::decodeFromFollower)
                : submit(
                        request,
                        isOutOfMemory ? inlineCallsAllowingOom : inlineCalls,
                        call -> encodeInline(call, request, assignment),
                        AppendRpc::decodeFromFollower);
    }

    @Override
    public CompletableFuture<AppendResponse> probeFollower(
            NodeState follower, AppendTarget target, Position expectedEnd) {
        var assignment = new BatchAssignment(expectedEnd, 0, 0);
        return batcher.submit(
                follower,
                inlineCallsAllowingOom,
                0,
                call -> target.encode(call, EncodedBatch.EMPTY, assignment, false, List.of()),
                AppendRpc::decodeFromFollower);
    }

    private boolean mayStage(AppendRequest request) {
        return request.allowsStaging()
                && isLarge(request.batch())
                && request.target().hasAcknowledgedBatch()
                && healthTracker.supportsStaging(request.node());
    }

    private CompletableFuture<AppendResponse> submit(
            AppendRequest request,
            Supplier<ScriptCall> callFactory,
            Consumer<ScriptCall> encoder,
            Function<ScriptReply, AppendResponse> decoder) {
        return batcher.submit(request.node(), callFactory, request.batch().estimateCostBytes(), encoder, decoder);
    }

    private static void encodeInline(ScriptCall call, AppendRequest request, BatchAssignment assignment) {
        request.target()
                .encode(
                        call,
                        request.batch(),
                        assignment,
                        request.isTail(),
                        ScriptCall.encodeEntries(request.batch().entries()));
    }

    private static void encodeStaged(ScriptCall call, AppendRequest request, BatchAssignment assignment) {
        request.target().encodeStaged(call, request.batch(), assignment, request.isTail());
    }

    private static AppendResponse decodeFromFollower(ScriptReply reply) {
        AppendStatus status = AppendStatus.fromCode(reply.readLong());
        return status == AppendStatus.GAP
                ? new AppendResponse(status, reply.readPosition(), 0, reply.readLong())
                : new AppendResponse(status, Position.START, 0, 0);
    }

    /** An append at a head, whose round trip is also a sample of that node's clock. */
    private final class HeadCall {
        private final AppendRequest request;
        private final long earliestMillis;
        private final ClockOffsetEstimator clock;
        private long sentMicros;

        HeadCall(AppendRequest request, long earliestMillis) {
            this.request = request;
            this.earliestMillis = earliestMillis;
            this.clock = healthTracker.getClockEstimator(request.node());
        }

        void encodeInline(ScriptCall call) {
            sentMicros = loop.nowMicros();
            AppendRpc.encodeInline(call, request, BatchAssignment.createUnassigned(earliestMillis));
        }

        /** Staged entries carry their timestamp, so it has to be predicted. The head rejects one that is too early or too late. */
        void encodeStaged(ScriptCall call) {
            sentMicros = loop.nowMicros();
            long minMillis = Math.max(
                    earliestMillis, request.target().getLastAcknowledged().millis());
            AppendRpc.encodeStaged(
                    call,
                    request,
                    BatchAssignment.createUnassigned(Math.max(minMillis, clock.estimateLatestMillis(sentMicros))));
        }

        AppendResponse decode(ScriptReply reply) {
            AppendStatus status = AppendStatus.fromCode(reply.readLong());
            Position position = reply.readPosition();
            clock.recordRoundTrip(sentMicros, reply.readLong(), loop.nowMicros());
            return new AppendResponse(status, position, reply.readLong(), reply.readLong());
        }
    }
}
