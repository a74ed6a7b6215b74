// Runs `skewscope digest` on the executors, once for each log. It only moves bytes between Hadoop and that process.
// digest-job compiles and submits it, so it must suit Scala 2.12 and 2.13.
import java.io.{File, IOException, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.UUID
import java.util.concurrent.FutureTask

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.commons.compress.archivers.tar.{TarArchiveEntry, TarArchiveOutputStream}
import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.{SerializableWritable, SparkConf, SparkContext, SparkFiles}

object DigestLogs {
  /** A log that is still being written is left until it has been silent this long, as after a driver's death. */
  private val SilenceMs = 60 * 60 * 1000L

  /** Few enough that a lost task costs seconds, and enough that scheduling it costs little. */
  private val LogsPerTask = 200

  /** One file, or the rolled parts in one folder. The digest's name holds their size, so a log that grew gets a new one. */
  case class Log(name: String, files: List[(Path, Long)], digest: Path) {
    def bytes: Long = files.map(_._2).sum
  }

  /** A refusal is the log's own fault. A failure is the cluster's, and the next run may well get past it. */
  case class Outcome(log: String, written: Boolean, refusal: String = "", failure: String = "")

  def main(arguments: Array[String]): Unit = {
    val spark = new SparkContext(new SparkConf().setIfMissing("spark.app.name", "skewscope-digest"))
    val failures = try run(spark, new Path(arguments(0)), new Path(arguments(1))) finally spark.stop()
    // An exception, because YARN takes a cluster-mode job's result from nothing else.
    if (failures > 0) throw new IOException(s"$failures logs failed. Run the job again: it skips what is done")
  }

  private def run(spark: SparkContext, input: Path, output: Path): Int = {
    val hadoop = spark.hadoopConfiguration
    val target = output.getFileSystem(hadoop).makeQualified(output)
    target.getFileSystem(hadoop).mkdirs(target)
    val done = filesUnder(target, hadoop).map(_._2.getPath).toSet
    val (skipped, logs) = findLogs(input, target, hadoop).partition(log => done(log.digest))

    // Dealt out by size, so that the tasks are about even.
    val tasks = math.max(spark.defaultParallelism, logs.size / LogsPerTask)
    val hands = logs.sortBy(-_.bytes).zipWithIndex.groupBy(_._2 % tasks).values.map(_.map(_._1)).toList
    val shared = spark.broadcast(new SerializableWritable(hadoop))
    val outcomes = spark.parallelize(hands, math.max(hands.size, 1)).flatMap(_.map(digest(_, shared.value.value))).collect()

    val refused = outcomes.filter(_.refusal.nonEmpty)
    val failed = outcomes.filter(_.failure.nonEmpty)
    refused.foreach(outcome => println(s"refused ${outcome.log}: ${outcome.refusal}"))
    failed.foreach(outcome => println(s"failed ${outcome.log}: ${outcome.failure}"))
    println(s"${outcomes.count(_.written)} digested, ${skipped.size} done before, " +
      s"${refused.length} refused, ${failed.length} failed")
    failed.length
  }

  /** Each with its path from the root, and without hidden files and folders. */
  private def filesUnder(root: Path, hadoop: Configuration): List[(List[String], FileStatus)] = {
    val store = root.getFileSystem(hadoop)
    val depth = store.makeQualified(root).depth
    val found = mutable.ListBuffer.empty[(List[String], FileStatus)]
    val listing = store.listFiles(root, true)
    while (listing.hasNext) {
      val file = listing.next()
      val below = Iterator.iterate(file.getPath)(_.getParent).take(math.max(file.getPath.depth - depth, 1))
      val names = below.map(_.getName).toList.reverse
      // A copy, because the listing's own holds every block's hosts.
      val status = new FileStatus(file.getLen, false, 0, 0, file.getModificationTime, file.getPath)
      if (!names.exists(name => name.startsWith(".") || name.startsWith("_"))) found += names -> status
    }
    found.toList
  }

  private def findLogs(input: Path, target: Path, hadoop: Configuration): List[Log] = {
    def isMarker(file: FileStatus) = file.getPath.getName.startsWith("appstatus_")
    def isPart(file: FileStatus) = isMarker(file) || file.getPath.getName.matches("events_\\d+_.*|eventlog([-.].*)?")
    val now = System.currentTimeMillis()

    val files = filesUnder(input, hadoop).filterNot(_._2.getPath.toString.startsWith(s"$target/"))
    val groups = files.groupBy { case (names, file) => if (isPart(file)) names.init :+ "rolled" else names }
    groups.toList.flatMap { case (names, members) =>
      val all = members.map(_._2)
      val parts = all.filterNot(isMarker).map(file => file.getPath -> file.getLen)
      // Databricks appends to a part named "eventlog", and marks no end.
      val mayGrow = all.map(_.getPath.getName).exists(name => name.endsWith(".inprogress") || name == "eventlog")
      if (parts.isEmpty || (mayGrow && all.exists(now - _.getModificationTime < SilenceMs))) None
      else {
        val place = if (isPart(all.head)) all.head.getPath.getParent else all.head.getPath
        // One file for a rolling folder, and not a folder again: a service scans files faster.
        val stem = if (isPart(all.head) && names.size > 1) names.init else names
        val digest = new Path(s"$target/${(stem.init :+ s"run-${stem.last}").mkString("/")}.${parts.map(_._2).sum}.digest")
        Some(Log(place.toString, parts, digest))
      }
    }
  }

  private def digest(log: Log, hadoop: Configuration): Outcome = {
    val errors = File.createTempFile("skewscope", ".txt")
    try {
      val executable = new File(SparkFiles.get("skewscope"), "skewscope").getAbsolutePath
      val process = new ProcessBuilder(executable, "digest", "-", "--output", "-", "--threads", "1")
        .redirectError(errors).start()
      try {
        val output = new FutureTask[Array[Byte]](() => IOUtils.toByteArray(process.getInputStream))
        new Thread(output).start()
        send(log, hadoop, new PipeInto(process.getOutputStream))
        val status = process.waitFor()
        // The first line names the file and the cause. Any others are about the tar around it.
        val message = new String(Files.readAllBytes(errors.toPath), UTF_8).takeWhile(_ != '\n').take(1000)
          .replaceFirst("^skewscope: (skipped: )?(standard input: )?", "")
        if (status != 0 && status != 2) throw new IOException(s"skewscope ended with status $status. $message")
        if (output.get.nonEmpty) publish(output.get, log.digest, hadoop)
        Outcome(log.name, output.get.nonEmpty, refusal = if (status == 0) "" else message)
      } finally process.destroyForcibly()
    } catch {
      case NonFatal(error) => Outcome(log.name, written = false, failure = error.toString.take(1000))
    } finally errors.delete()
  }

  /** As a tar stream, which carries the names that put rolled parts in order. No log is held in memory. */
  private def send(log: Log, hadoop: Configuration, pipe: PipeInto): Unit = {
    val tar = new TarArchiveOutputStream(pipe, "UTF-8")
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX)
    tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX)
    for ((path, bytes) <- log.files) {
      val entry = new TarArchiveEntry(path.getName)
      entry.setSize(bytes)
      tar.putArchiveEntry(entry)
      val file = path.getFileSystem(hadoop).open(path)
      try IOUtils.copyLarge(file, tar, 0, bytes, new Array[Byte](1 << 16)) finally file.close()
      tar.closeArchiveEntry()
    }
    tar.close()
  }

  /** skewscope stops reading a log that it refuses. Its exit status then says more than the broken pipe does. */
  private class PipeInto(pipe: OutputStream) extends OutputStream {
    private var broken = false
    private def attempt(step: => Unit): Unit = if (!broken) try step catch { case _: IOException => broken = true }

    override def write(byte: Int): Unit = attempt(pipe.write(byte))
    override def write(bytes: Array[Byte], from: Int, count: Int): Unit = attempt(pipe.write(bytes, from, count))
    override def close(): Unit = attempt(pipe.close())
  }

  /** Hidden until it is whole. Two attempts of a task write the same bytes, so it does not matter which one wins. */
  private def publish(bytes: Array[Byte], digest: Path, hadoop: Configuration): Unit = {
    val store = digest.getFileSystem(hadoop)
    val partial = new Path(digest.getParent, s".${UUID.randomUUID()}.partial")
    try {
      val file = store.create(partial)
      try file.write(bytes) finally file.close()
      if (!store.rename(partial, digest) && !store.exists(digest)) throw new IOException(s"cannot write $digest")
    } finally store.delete(partial, false)
  }
}
