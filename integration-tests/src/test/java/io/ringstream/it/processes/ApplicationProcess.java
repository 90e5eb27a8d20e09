package io.ringstream.it.processes;

import io.ringstream.testkit.Child;

/** A running {@link Application}. */
record ApplicationProcess(String name, Child process, String gossipAddress) {
    String request(String command) {
        return process.request(command);
    }

    long requestNumber(String command) {
        return Long.parseLong(request(command));
    }
}
