package io.ringstream.membership.internal.codec;

import io.ringstream.proto.Gossip.Frame;

/** Sends frames on a best-effort basis. Sending never blocks, throws or calls back, and a frame can be lost. */
@FunctionalInterface
public interface FrameSender {
    void send(String address, Frame frame);
}
