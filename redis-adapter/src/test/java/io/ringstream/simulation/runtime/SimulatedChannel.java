package io.ringstream.simulation.runtime;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/** One direction of a TCP connection. Packets may be delayed or dropped, but are never reordered. */
final class SimulatedChannel {
    private static final long MAX_RETRANSMIT_MILLIS = 400;

    private record Packet(long dueMicros, Runnable onArrival) {}

    private final SimulatedNetwork network;
    private final BooleanSupplier canDeliver;
    private final Queue<Packet> packets = new ArrayDeque<>();
    private boolean isDeliveryScheduled;

    SimulatedChannel(SimulatedNetwork network, BooleanSupplier canDeliver) {
        this.network = network;
        this.canDeliver = canDeliver;
    }

    void send(Runnable onArrival) {
        packets.add(new Packet(network.scheduler.nowMicros() + network.drawLatencyMicros(), onArrival));
        scheduleDelivery();
    }

    void dropPackets() {
        packets.clear();
    }

    private void scheduleDelivery() {
        if (!isDeliveryScheduled && !packets.isEmpty()) {
            isDeliveryScheduled = true;
            network.scheduler.scheduleMicros(
                    Math.max(0, packets.element().dueMicros() - network.scheduler.nowMicros()), this::deliverPacket);
        }
    }

    private void deliverPacket() {
        if (!packets.isEmpty() && !canDeliver.getAsBoolean()) {
            network.scheduler.schedule(
                    network.scheduler.drawLogUniform(20, MAX_RETRANSMIT_MILLIS), this::deliverPacket);
            return;
        }
        isDeliveryScheduled = false;
        if (!packets.isEmpty()) {
            packets.remove().onArrival().run();
        }
        scheduleDelivery();
    }
}
