"""Faults that users of depth cameras report, each through the real node over DDS."""

import signal
import subprocess
import sys
import threading
import time
from array import array
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
import faulty_node
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rig import NODE, info_of, message_of, pixels, points, rigged
from scenes import holed_wall, metres, room, speckled, wait_until, wall
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from depth_inpaint_ros import Settings
from depth_inpaint_ros.core.calibration import Pinhole, pinhole_calibration
from depth_inpaint_ros.core.observation import Observation
from depth_inpaint_ros.recordings.frames import Recording
from depth_inpaint_ros.recordings.messages import image_to_guide, message_to_depth
from depth_inpaint_ros.ros import node
from depth_inpaint_ros.ros.conversion import to_compressed_depth, to_image
from depth_inpaint_ros.ros.round_trip import running_node

pytestmark = pytest.mark.usefixtures("ros")
LENS = pinhole_calibration(Pinhole.centred(160, 120, 126.0), [0.5, 0.0, 0.0, 0.0, 0.0, 0.9, 0.1, 0.0])
LATCHED = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CLOUD = "depth/inpainted/points"


@pytest.fixture(scope="module")
def rig(ros):
    with rigged("-p", "temporal:=off") as rig:
        rig.fill(wall())
        yield rig
    assert rig.process.returncode == 0


@pytest.fixture(scope="module")
def odd(ros):
    """Everything that `rig` is not: remapped, guided, on simulated time, with recent frames, and faulty on demand."""
    remaps = ("depth/image_raw:=cam/image_rect", "depth/inpainted:=out/filled", "depth/inpainted/points:=cloud")
    parameters = ("use_sim_time:=true", "guide_topic:=cam/guide")
    words = [f"-r {remap}" for remap in remaps] + [f"-p {parameter}" for parameter in parameters]
    command = (sys.executable, faulty_node.__file__, "--ros-args")
    with rigged(*" ".join(words).split(), command=command, source="cam/image_rect", output="out/filled") as rig:
        rig.fill(wall())
        yield rig
        rig.process.send_signal(signal.SIGTERM)
        assert rig.process.wait(30) == 0 and "Traceback" not in rig.log.read_text()


def resident_megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) / 256


def test_every_output_matches_the_library_and_copies_the_header(rig, fast):
    depth = speckled(room())
    expected, message = fast(depth), message_of(depth)
    assert np.array_equal(pixels(rig.reply(message)), expected.depth)
    for name, encoding in (("validity", "mono8"), ("confidence", "mono8"), ("delta", "16UC1")):
        with rig.listening(f"depth/inpainted/{name}"):
            reply = rig.reply(message, f"depth/inpainted/{name}")
        assert reply.encoding == encoding and np.array_equal(pixels(reply), getattr(expected, name))
    values = rig.status()[1]
    assert values["model"] == "fast" and 0 < float(values["latency_inpaint_p50_ms"]) <= float(values["latency_total_max_ms"])


def test_sizes_change_mid_stream_in_bounded_memory(rig):
    for height, width in ((1, 1), (1, 77), (333, 5), (481, 641), (3072, 4096)):
        depth = wall(2000, (height, width)) + np.arange(width, dtype=np.uint16) // 4
        depth[height - 3 : height - 1, width - 4 : width - 2] = 0
        result = rig.fill(depth)
        assert result.shape == depth.shape and np.array_equal(result[depth > 0], depth[depth > 0])
    assert np.abs(result[-3:-1, -4:-2] - 3023.0).max() < 30
    sizes = []
    for step in range(8):
        rig.fill(holed_wall(shape=(400 + 64 * (step % 4), 400 + 64 * (step // 4))))
        sizes.append(resident_megabytes(rig.process))
    assert sizes[-1] < sizes[3] + 100


@pytest.mark.parametrize("distance", [150, 7000, 12000])
def test_nothing_is_clipped_to_the_rated_range(rig, distance):
    depth = wall(distance, (576, 640))
    depth[280:300, 310:330], depth[100, 300], depth[400, 300] = 0, 12000, 150
    result = rig.fill(depth)
    assert np.abs(result[280:300, 310:330] / distance - 1).max() < 0.02
    assert (result[100, 300], result[400, 300]) == (12000, 150)


def test_a_near_object_keeps_its_depth_in_both_encodings(rig):
    truth = wall(3500, (480, 848))
    truth[140:340, 300:550] = 600
    depth = speckled(truth)
    whole, floats = rig.fill(depth), rig.fill(metres(depth))
    assert np.abs(whole[146:334, 306:544] - 600.0).max() <= 20
    assert np.abs(np.nan_to_num(1000 * floats) - whole).max() <= 1


def test_nan_and_zero_are_holes_and_infinities_pass(rig):
    depth = metres(wall())
    depth[20, 20:24], depth[60:110, 60:110] = (np.nan, 0, np.inf, -np.inf), 0
    result = rig.fill(depth)
    assert result[20, 20:24] == pytest.approx((1.5, 1.5, np.inf, -np.inf), abs=0.01)
    assert np.isnan(result[60:110, 60:110]).all()


def test_an_all_blank_frame_is_published_blank(rig):
    assert not rig.fill(wall(0)).any()


def test_padded_rows_big_endian_and_mono16_give_the_plain_depths(rig):
    depth = speckled(room())
    plain = rig.fill(depth)
    padded = np.pad(depth.view(np.uint8), ((0, 0), (0, 3)), constant_values=7)
    for changes in (
        {"step": 323, "data": array("B", padded.tobytes())},
        {"is_bigendian": 1, "data": array("B", depth.astype(">u2").tobytes())},
        {"encoding": "mono16"},
    ):
        reply = rig.reply(message_of(depth, **changes))
        assert np.array_equal(pixels(reply), plain)
        assert (reply.step, reply.is_bigendian, reply.encoding) == (320, 0, changes.get("encoding", "16UC1"))


def test_bad_messages_are_dropped_counted_and_logged_sparingly(rig):
    before = int(rig.status()[1]["frames_rejected"])
    bad = [{"step": 10}, {"data": array("B", bytes(99))}, {"encoding": "rgb8"}, {"width": 0}, {"height": 2**31, "width": 2**31}]
    for changes in bad * 2:
        rig.camera.publish(message_of(wall(), **changes))
        assert rig.fill(holed_wall()).all()
    status, values = rig.status()
    assert int(values["frames_rejected"]) == before + 10
    assert status.level >= DiagnosticStatus.WARN and "limits" in status.message
    assert "step of 10 bytes" in rig.log.read_text() and rig.log.read_text().count("Dropped") < 5


def test_floats_that_hold_millimetres_pass_unfilled_with_an_error(rig):
    depth = holed_wall().astype(np.float32)
    assert np.array_equal(np.nan_to_num(rig.fill(depth)), depth)
    assert rig.says("millimetres").level == DiagnosticStatus.ERROR


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("model", "best", "choose from"),
        ("model", ["gan"], "choose from"),
        ("min_confidence", 7.0, "0 to 1"),
        ("max_hole", float("nan"), "0 to 1"),
        ("cloud_step", 2**62, "whole number"),
        ("weights", "x", "no weights"),
        ("weights", "a" * 300, ""),
        ("weights", "~nobody_at_all/a", ""),
        ("weights", None, "text"),
        ("guide_topic", "ir", "read-only"),
        ("use_sim_time", "yes", ""),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_value_is_refused_and_the_node_fills_on(rig, name, value, reason):
    result = rig.set(name, value)
    assert not result.successful and result.reason and reason in result.reason
    assert rig.fill(holed_wall()).all()


def test_settings_change_live_even_while_a_new_size_loads(rig, fast):
    depth = speckled(room(1, 200, 100), 0.4)
    rig.camera.publish(message_of(depth))
    assert rig.set("model", "gan").successful and rig.set("fill", "all").successful
    assert np.array_equal(rig.fill(depth), fast.with_settings(model="gan", fill="all")(depth).depth)
    assert rig.status()[1]["model"] == "gan" and "with gan on" in rig.log.read_text()
    assert rig.set("fill", "confident").successful and rig.set("model", "fast").successful


def test_cameras_on_one_topic_are_all_served(rig):
    heard = rig.heard["depth/inpainted"]
    rig.fill(holed_wall())
    for name, distance in zip("abcd", (1000, 2000, 3000, 4000), strict=True):
        message = message_of(holed_wall(distance))
        message.header.frame_id = name
        rig.camera.publish(message)
    wait_until(lambda: {reply.header.frame_id for reply in heard} >= set("abcd"), 30)


def test_clouds_wait_for_the_cameras_own_calibration_and_then_match_the_library(rig, fast):
    depth = speckled(room())
    expected, message = fast(depth), message_of(depth)
    with rig.publishing("depth/camera_info", CameraInfo, LATCHED) as infos, rig.listening(CLOUD, PointCloud2) as clouds:
        for info, reason in (
            (None, "no calibration has come on"),
            (info_of(LENS, "other"), "no calibration for the frame id 'camera'"),
            (info_of(replace(LENS, width=320)), "is for 320x120 and the depth is 160x120"),
        ):
            if info:
                infos.publish(info)
            assert rig.says(reason, lambda: rig.camera.publish(message)).level >= DiagnosticStatus.WARN
        assert not clouds and np.array_equal(rig.fill(depth), expected.depth)
        infos.publish(info_of(LENS))
        cloud = points(rig.reply(message, CLOUD))
        assert np.array_equal(cloud, expected.points(LENS)) and cloud[:, 3].min() < 1
        assert not len(points(rig.reply(message_of(wall(0)), CLOUD)))
    with rig.listening("depth/inpainted/measured_points", PointCloud2):
        assert rig.set("cloud_step", 1).successful
        cloud = points(rig.reply(message_of(depth), "depth/inpainted/measured_points"))
        assert np.array_equal(np.rint(1000 * cloud[:, 2]), depth[depth > 0])
        assert rig.set("cloud_step", fast.settings.cloud_step).successful


def test_a_rectified_topics_cloud_has_no_distortion_and_yields_to_another_publisher(odd, fast):
    expected = fast(wall()).points(replace(LENS, d=[]))
    with odd.publishing("cam/camera_info", CameraInfo, LATCHED) as infos, odd.listening("cloud", PointCloud2) as clouds:
        infos.publish(info_of(LENS))
        wait_until(lambda: odd.fill(wall()).all() and clouds and np.array_equal(points(clouds[-1]), expected), 30)
        with odd.publishing("cloud", PointCloud2):
            odd.says("cloud: another node publishes there")
            clouds.clear()
            odd.fill(wall()), odd.fill(wall())
            assert not clouds
        odd.reply(message_of(wall()), "cloud")


def test_guides_reach_the_model_and_a_bad_one_costs_no_frame(odd):
    def fill(guide, encoding, offset=0):
        message = message_of(wall())
        image = to_image(guide, encoding, deepcopy(message.header))
        image.header.stamp.nanosec += offset
        guides.publish(image)
        return pixels(odd.reply(message)).all()

    colour = np.full((120, 160, 4), (1, 2, 3, 4), np.uint8)
    with odd.publishing("cam/guide", Image) as guides:
        wait_until(lambda: fill(wall(777), "mono16") and "guided by 777" in odd.log.read_text(), 30)
        wait_until(lambda: fill(colour, "bgra8", 9_000_000) and "guided by [3, 2, 1" in odd.log.read_text(), 30)
        assert fill(wall(888), "mono16", 1) and fill(wall(888), "yuyv") and fill(wall(888), "rgb8")
        odd.says("they must be aligned", lambda: fill(wall(888, (60, 80)), "mono16") and None)
    values = odd.status()[1]
    assert "guided by 888" not in odd.log.read_text()
    assert 0 < float(values["guided_share"]) < 1 and int(values["guides_rejected"]) and values["frames_unfilled"] == "0"


def test_compressed_depth_comes_in_and_goes_out(fast):
    source, depth = "depth/image_raw/compressedDepth", speckled(room())
    with rigged("-p", f"input_topic:={source}", "-p", "temporal:=off", source=source, kind=CompressedImage) as rig:
        message = to_compressed_depth(depth, message_of(depth).header)
        reply = rig.reply(message)
        assert reply.encoding == "16UC1" and np.array_equal(pixels(reply), fast(depth).depth)
        rig.camera.publish(CompressedImage(format=message.format, data=message.data[:40]))
        rig.listen("depth/inpainted/compressedDepth", CompressedImage)
        assert np.array_equal(message_to_depth(rig.reply(message, "depth/inpainted/compressedDepth")), pixels(reply))
        assert "Dropped a frame" in rig.log.read_text() and rig.node.count_publishers("depth/camera_info") == 0


def test_the_newest_frame_wins_despite_a_stalled_subscriber(rig, spawn):
    script = f"""
import rclpy, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("stalled")
node.create_subscription(sensor_msgs.msg.Image, "{rig.namespace}/depth/inpainted", id, 1)
try:
    rclpy.spin(node)
finally:
    node.destroy_node()
"""
    stalled, depth = spawn("-c", script), speckled(room(0, 640, 480), 0.6)
    wait_until(lambda: rig.node.count_subscribers("depth/inpainted") == 2)
    rig.fill(depth)
    stalled.send_signal(signal.SIGSTOP)
    before, burst = int(rig.status()[1]["frames_skipped"]), [message_of(depth) for _ in range(60)]
    heard = rig.heard["depth/inpainted"]
    heard.clear()
    for message in burst:
        rig.camera.publish(message)
        time.sleep(0.0005)
    wait_until(lambda: heard and heard[-1].header == burst[-1].header)
    assert len(heard) < len(burst) and int(rig.status()[1]["frames_skipped"]) > before
    stalled.send_signal(signal.SIGCONT)
    stalled.terminate()
    stalled.wait(30)  # killed, it would count as a reader until its lease ran out


def test_any_reliability_and_a_camera_that_is_late_or_restarts(rig):
    rig.says(f"No frames on {rig.namespace}/depth/image_raw")
    for camera in (qos_profile_sensor_data, 10):
        for consumer in (qos_profile_sensor_data, 10):
            rig.node.destroy_publisher(rig.camera)
            rig.node.destroy_subscription(rig.consumer)
            rig.camera = rig.node.create_publisher(Image, "depth/image_raw", camera)
            rig.consumer = rig.listen("depth/inpainted", qos=consumer)
            assert rig.fill(holed_wall()).all()


def test_it_lets_go_of_the_camera_while_nobody_reads(rig):
    rig.node.destroy_subscription(rig.consumer)
    wait_until(lambda: not rig.camera.get_subscription_count())
    rig.consumer = rig.listen("depth/inpainted")
    assert rig.fill(holed_wall()).all()


def test_a_subscriber_wakes_an_idle_node_without_waiting_for_a_timer(rig, fast, monkeypatch):
    monkeypatch.setattr(node, "Inpainter", lambda **_: fast)
    monkeypatch.setattr(node, "LINGER", 0.05)
    monkeypatch.setitem(node.TOPICS, "input_topic", f"{rig.namespace}/idle/in")
    monkeypatch.setitem(node.TOPICS, "output_topic", f"{rig.namespace}/idle/out")
    with rig.publishing("idle/in", Image) as camera:
        idle, executor = node.InpaintNode(), SingleThreadedExecutor()
        try:
            executor.add_node(idle)
            for timer in idle.timers:
                timer.cancel()
            wait_until(lambda: idle.follow_graph() or not (idle.inputs.depth.subscription or camera.get_subscription_count()), 30)
            with rig.listening("idle/out"):
                wait_until(lambda: executor.spin_once(0.01) or camera.get_subscription_count(), 30)
        finally:
            idle.destroy_node()


def test_odd_stamps_under_simulated_time_and_recent_frames(odd):
    dented = wall()
    dented[50:55, 70:75] = 1520
    for second, depth, recalled in ((50, dented, True), (50, holed_wall(), True), (3, holed_wall(), False), (0, dented, True)):
        message = message_of(depth)
        message.header.stamp.sec = second
        message.header.stamp.nanosec += 0 if depth.all() else 33_000_000
        assert (pixels(odd.reply(message))[52, 72] > 1508) == recalled
    latencies = [float(value) for key, value in odd.status()[1].items() if key.startswith("latency")]
    assert latencies and all(0 <= latency < 60_000 for latency in latencies)


def test_a_fallback_and_constant_compiling_are_reported(odd):
    odd.fill(wall(faulty_node.FALLS_BACK))
    assert odd.says("Not using the GPU: no kernel image").level >= DiagnosticStatus.WARN
    assert "Not using the GPU: no kernel image" in odd.log.read_text()
    odd.fill(wall(faulty_node.RECOVERS))
    odd.fill(wall(faulty_node.COMPILES)), odd.fill(wall(faulty_node.COMPILES))
    assert "GPU" not in odd.says("compiling").message


def test_depth_keeps_flowing_whatever_the_model_raises(odd):
    depth = holed_wall(faulty_node.FAILS)
    with odd.listening("out/filled/validity"):
        assert odd.fill(depth, "out/filled/validity")[52, 72] == 64
    assert np.array_equal(odd.fill(depth), depth)
    status = odd.says("out of memory")
    assert status.level == DiagnosticStatus.ERROR and "detail" not in status.message
    assert odd.set("model", "gan").reason == "MemoryError" and odd.fill(wall()).all()


def test_camera_info_is_beside_every_output_but_never_echoed_nor_mixed_with_another_cameras(rig, odd):
    def relayed(width):
        camera.publish(CameraInfo(width=width))
        return [any(info.width == width for info in heard) for heard in (beside_depth, beside_others)]

    assert rig.node.count_publishers("depth/camera_info") == 0
    with (
        odd.publishing("cam/camera_info", CameraInfo) as camera,
        odd.listening("out/camera_info", CameraInfo) as beside_depth,
        odd.listening("out/filled/camera_info", CameraInfo) as beside_others,
    ):
        wait_until(lambda: all(relayed(1)), 30)
        with odd.publishing("out/camera_info", CameraInfo):
            odd.says(f"Another node publishes {odd.namespace}/out/camera_info")
            wait_until(lambda: relayed(2)[1], 30), wait_until(lambda: relayed(3)[1], 30)
            assert not relayed(2)[0]
        wait_until(lambda: all(relayed(4)), 30)


@pytest.mark.parametrize("colour", [False, True])
def test_replay_publishes_a_folders_guides(rig, spawn, tmp_path, colour):
    guide = np.full((120, 160, 3), (1, 2, 3), np.uint8) if colour else wall(777)
    for folder, image in (("depth", wall()), ("guide", guide[..., ::-1])):
        (tmp_path / folder).mkdir()
        cv2.imwrite(str(tmp_path / folder / "0.png"), image)
    script = "from depth_inpaint_ros.ros.main import replay_camera; replay_camera()"
    parameters = ("-p", "input:=depth", "-p", "guide:=guide", "-p", "depth_scale:=1000")
    with (
        rig.listening("replay/depth/image_raw") as depths,
        rig.listening("replay/guide/image_raw") as guides,
        rig.listening(f"replay/{'rgb' if colour else 'ir'}/image_raw") as own,
    ):
        replay = spawn("-c", script, "--ros-args", "-r", f"__ns:={rig.namespace}/replay", *parameters)
        wait_until(
            lambda: replay.poll() is not None or (guides and own and depths and depths[-1].header in [g.header for g in guides]),
            30,
        )
        replay.terminate()
        assert replay.wait(30) == 0, replay.stdout.read()
        assert all(np.array_equal(image_to_guide(heard[-1]), guide) for heard in (guides, own))


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("model:=best", "choose from fast"),
        ("output_topic:=depth/image_raw", "both"),
        ("guide_topic:=5", "must be text"),
        ("use_sim_time:=5", "use_sim_time"),
    ],
)
def test_a_bad_start_gives_one_line(parameter, cause):
    done = subprocess.run([*NODE, "-p", parameter], capture_output=True, text=True)
    lines = done.stderr.splitlines()
    assert done.returncode == 1 and len(lines) == 1 and cause in lines[0]


def test_an_interpreter_without_a_library_is_named_with_the_fix(spawn):
    process = spawn("-c", "import sys; sys.modules['cv2'] = None; import depth_inpaint_ros.ros.main as m; m.inpaint_node()")
    output = process.communicate()[0]
    assert process.returncode == 1 and f"{sys.executable} cannot import cv2" in output and "python -m colcon build" in output


def test_cv_bridge_reads_our_images_and_we_read_its():
    bridge = pytest.importorskip("cv_bridge", reason="needs a working ROS 2 cv_bridge", exc_type=ImportError).CvBridge()
    for depth in (room(), metres(room())):
        assert np.array_equal(bridge.imgmsg_to_cv2(message_of(depth)), depth)
        assert np.array_equal(pixels(bridge.cv2_to_imgmsg(depth)), depth)


def test_a_bench_waits_for_a_node_that_is_slower_than_its_whole_run(ros):
    frames = list(Recording.of([Observation(holed_wall())]))
    with running_node(Settings()) as bench:
        bench.exchange(frames[0], "depth")
        bench.settle()
        bench.process.send_signal(signal.SIGSTOP)
        threading.Timer(2, bench.process.send_signal, [signal.SIGCONT]).start()
        assert max(bench.play(iter(frames), 1).latencies) > 0.5
