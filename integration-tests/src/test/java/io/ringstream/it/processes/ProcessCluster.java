package io.ringstream.it.processes;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * The nodes and application processes of a fault run. The node fault thread and the application fault thread both
 * modify it.
 */
final class ProcessCluster {
    static final int PROCESSES_PER_ROLE = 2;

    private static final int PARTITION_COUNT = 16;
    private static final long LEASE_MILLIS = 2500;

    /** The workload of a process. A consumer's group is named after the {@code label} of its role. */
    enum Role {
        PRODUCER("producer"),
        /** Consumers that always shut down gracefully, so their group must receive each record exactly once. */
        GRACEFUL("graceful"),
        /** Consumers that are also killed, paused and partitioned from nodes. */
        FAULTY("faulty");

        final String label;

        Role(String label) {
            this.label = label;
        }
    }

    final FaultRun faultRun;
    final Deployment deployment;
    final ApplicationProcess observer;
    private final Map<Role, List<ApplicationProcess>> processesByRole = new ConcurrentHashMap<>();
    private final Lock applicationLock = new ReentrantLock(true);
    private final int recordsPerSecond;
    private final AtomicLong nextSeed;

    ProcessCluster(FaultRun faultRun, Deployment deployment, int recordsPerSecond, long seed) {
        this.faultRun = faultRun;
        this.deployment = deployment;
        this.recordsPerSecond = recordsPerSecond;
        this.nextSeed = new AtomicLong(seed);
        Stream.of(Role.values()).forEach(role -> processesByRole.put(role, new CopyOnWriteArrayList<>()));
        // The processes start concurrently on uninitialized servers, so they race to create the cluster.
        List<ApplicationProcess> initialProcesses = Stream.of(Role.values())
                .flatMap(role -> Stream.generate(() -> role).limit(PROCESSES_PER_ROLE))
                .toList()
                .parallelStream()
                .map(this::launchProcess)
                .toList();
        observer = faultRun.start("observer", Application.Mode.OBSERVER, deployment.getAddresses(), List.of());
        initialProcesses
                .get(0)
                .request("create " + PARTITION_COUNT + " " + Role.GRACEFUL.label + " " + Role.FAULTY.label);
        for (int i = 0; i < initialProcesses.size(); i++) {
            assignRole(Role.values()[i / PROCESSES_PER_ROLE], initialProcesses.get(i));
        }
    }

    List<ApplicationProcess> getProcesses(Role role) {
        return List.copyOf(processesByRole.get(role));
    }

    List<ApplicationProcess> getAllProcesses() {
        return Stream.of(Role.values())
                .flatMap(role -> getProcesses(role).stream())
                .toList();
    }

    void start(Role role) {
        assignRole(role, launchProcess(role));
    }

    void shutDown(ApplicationProcess application) {
        deregister(application);
        application.process().close();
    }

    void kill(ApplicationProcess application) {
        deregister(application);
        faultRun.history.disturbed(application.name());
        application.process().kill();
        faultRun.history.recordExit(application.name());
    }

    /** Runs a fault during which the leases of {@code application} can expire, which permits redelivery. */
    void runConsumerFault(ApplicationProcess application, Runnable fault) {
        faultRun.history.disturbed(application.name());
        fault.run();
        // For one lease duration after the fault, the consumer can still handle records of a partition that it is about
        // to lose.
        Fault.sleepMillis(LEASE_MILLIS);
        faultRun.history.recovered(application.name());
    }

    /** Runs {@code fault} while no other fault starts, stops or pauses a process. */
    void runWithApplicationLock(Runnable fault) {
        applicationLock.lock();
        try {
            fault.run();
        } finally {
            applicationLock.unlock();
        }
    }

    private ApplicationProcess launchProcess(Role role) {
        return faultRun.start(role.label, Application.Mode.PROXIED, deployment.getAddresses(), List.of());
    }

    private void assignRole(Role role, ApplicationProcess application) {
        application.request(
                role == Role.PRODUCER
                        ? "produce " + recordsPerSecond / PROCESSES_PER_ROLE + " " + nextSeed.getAndIncrement()
                        : "consume " + role.label);
        processesByRole.get(role).add(application);
    }

    private void deregister(ApplicationProcess application) {
        // The request fails if the process has already exited unexpectedly.
        application.request("agents");
        processesByRole.values().forEach(list -> list.remove(application));
    }
}
