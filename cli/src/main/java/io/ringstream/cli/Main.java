package io.ringstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Start;
import io.ringstream.cli.admin.AgentCommand;
import io.ringstream.cli.admin.GossipKeyCommand;
import io.ringstream.cli.admin.GroupsCommand;
import io.ringstream.cli.admin.LocateCommand;
import io.ringstream.cli.admin.NodesCommand;
import io.ringstream.cli.admin.RestoreCommand;
import io.ringstream.cli.admin.StatusCommand;
import io.ringstream.cli.admin.StreamsCommand;
import io.ringstream.cli.admin.UpgradeCommand;
import io.ringstream.cli.bench.BenchCommand;
import io.ringstream.cli.console.ErrorReporter;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Terminal;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.dashboard.DashboardCommand;
import io.ringstream.cli.demo.DemoCommand;
import io.ringstream.cli.doctor.DoctorCommand;
import io.ringstream.cli.read.GetCommand;
import io.ringstream.cli.read.HistoryCommand;
import io.ringstream.cli.read.RangeCommand;
import io.ringstream.cli.read.TailCommand;
import io.ringstream.cli.records.ConsumeCommand;
import io.ringstream.cli.records.ProduceCommand;
import io.ringstream.cli.ring.RingCommand;
import io.ringstream.cli.transfer.ExportCommand;
import io.ringstream.cli.transfer.ImportCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The entry point. The exit status is 0 on success, 1 on failure and 2 for a usage error. */
@Command(
        name = "ringstream",
        description = "One keyed stream over many ordinary Redis servers.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.VersionProvider.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 110,
        scope = ScopeType.INHERIT)
public final class Main implements Supplier<Terminal> {
    private static final List<Class<?>> COMMANDS = List.of(
            ProduceCommand.class,
            ConsumeCommand.class,
            TailCommand.class,
            RangeCommand.class,
            GetCommand.class,
            HistoryCommand.class,
            ImportCommand.class,
            ExportCommand.class,
            AgentCommand.class,
            StatusCommand.class,
            DoctorCommand.class,
            DashboardCommand.class,
            NodesCommand.class,
            StreamsCommand.class,
            GroupsCommand.class,
            UpgradeCommand.class,
            RestoreCommand.class,
            LocateCommand.class,
            GossipKeyCommand.class,
            BenchCommand.class,
            RingCommand.class,
            DemoCommand.class,
            CompletionCommand.class);

    private final Terminal terminal;

    private Main(Terminal terminal) {
        this.terminal = terminal;
    }

    /**
     * Runs one command on the process's standard streams, and exits with its status.
     *
     * @param args the command name, followed by its options and parameters
     */
    @SuppressWarnings("SystemConsoleNull") // It is null without a terminal on the long-term releases of Java.
    public static void main(String[] args) {
        // Netty's Flight Recorder events increase start-up time even when no recording is active.
        System.getProperties().putIfAbsent("io.netty.jfr.enabled", "false");
        // System.out suppresses write errors, which would hide a closed pipe or a full disk.
        var out = new FileOutputStream(FileDescriptor.out);
        var terminal = new Terminal(System.in, out, System.err, System.getenv(), System.console() != null);
        ShutdownSignal.runAndExit(() -> run(terminal, args));
    }

    /**
     * Runs one command without exiting the JVM. Output is encoded as UTF-8.
     *
     * @param terminal the standard streams and environment variables of the command
     * @param args the command name, followed by its options and parameters
     * @return the exit status
     */
    public static int run(Terminal terminal, String... args) {
        PrintWriter out = new PrintWriter(terminal.out(), false, UTF_8);
        PrintWriter err = new PrintWriter(terminal.err(), true, UTF_8);
        ErrorReporter errorReporter = new ErrorReporter();
        CommandLine root = new CommandLine(new Main(terminal));
        selectCommands(args).forEach(root::addSubcommand);
        int exitStatus = root.registerConverter(Duration.class, Units::parseDuration)
                .registerConverter(Start.class, Units::parseStart)
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false) // A key or a name may start with @.
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(errorReporter)
                .setExecutionExceptionHandler(errorReporter)
                .execute(args);
        if (out.checkError() && exitStatus == 0) {
            err.println("ringstream: Could not write to standard output");
            return 1;
        }
        return exitStatus;
    }

    /** Returns only the command that {@code args} names, if any: introspecting all commands increases start-up time. */
    private static List<Class<?>> selectCommands(String[] args) {
        List<Class<?>> matchingCommands = COMMANDS.stream()
                .filter(command -> args.length > 0 && command != CompletionCommand.class)
                .filter(command -> command.getAnnotation(Command.class).name().equals(args[0]))
                .toList();
        return matchingCommands.isEmpty() ? COMMANDS : matchingCommands;
    }

    @Override
    public Terminal get() {
        return terminal;
    }

    static final class VersionProvider implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"ringstream " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
