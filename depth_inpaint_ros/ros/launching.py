"""What the launch files share."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from depth_inpaint_ros.core.settings import Settings, descriptions
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import shipped
from depth_inpaint_ros.ros.transport import TOPICS, profile_environment
from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "depth_inpaint_ros"
Arguments = dict[str, tuple[str, str]]
"""For each launch argument, its default and its description."""


def describe(arguments: Arguments, start: Callable[[LaunchContext], list[Action]]) -> LaunchDescription:
    """A launch file with `arguments`, `namespace`, `rviz` and every setting."""
    common = {"namespace": ("", "The namespace of every node."), "rviz": ("false", "Show the images and the cloud in rviz.")}
    settings = {name: (str(getattr(Settings, name)), meaning) for name, meaning in descriptions().items()}

    def declared(some: Arguments) -> list[Action]:
        return [DeclareLaunchArgument(name, default_value=value, description=meaning) for name, (value, meaning) in some.items()]

    # The settings are declared after `start`, so that it sees only those that the user gave and presets keep the rest.
    return LaunchDescription([*declared(arguments | common), OpaqueFunction(function=start), *declared(settings)])


def flag(context: LaunchContext, name: str) -> bool:
    value = context.launch_configurations[name]
    if value.lower() not in ("true", "false", "1", "0"):
        raise InpaintError(f"{name} must be true or false, not {value!r}")
    return value.lower() in ("true", "1")


def number(context: LaunchContext, name: str) -> float:
    try:
        return float(context.launch_configurations[name])
    except ValueError:
        raise InpaintError(f"{name} must be a number, not {context.launch_configurations[name]!r}") from None


def _end_launch(event: Any, context: LaunchContext) -> Action:
    if event.returncode and not context.is_shutdown:
        raise InpaintError(f"{event.process_name} failed; its message is above")
    return Shutdown(reason=f"{event.process_name} ended")


def node(context: LaunchContext, package: str, executable: str, values: dict[str, Any], **options: Any) -> Node:
    """A node with our transport profile. Text in `values` stays text."""
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    return Node(
        package=package,
        executable=executable,
        namespace=context.launch_configurations["namespace"] or None,
        parameters=[typed] if typed else None,
        additional_env=profile_environment(context.environment),
        output="screen",
        **options,
    )


def required_node(context: LaunchContext, package: str, executable: str, values: dict[str, Any]) -> Node:
    """A node whose end ends the launch."""
    return node(context, package, executable, values, on_exit=_end_launch)


def inpainting(context: LaunchContext, values: dict[str, Any], frame: str) -> list[Action]:
    """The node with the user's settings and, if asked for, rviz. `frame` is the one that rviz shows."""
    given, values = context.launch_configurations, TOPICS | values
    settings: dict[str, Any] = {
        s.name: number(context, s.name) if s.type is float else given[s.name] for s in fields(Settings) if s.name in given
    }
    if unknown := [name for name in values if name not in (*TOPICS, *descriptions(), "use_sim_time")]:
        raise InpaintError(f"unknown parameter {unknown[0]!r}; choose from {', '.join((*TOPICS, *descriptions()))}")
    Settings(**settings)  # refuses a typo before anything starts
    actions = [required_node(context, PACKAGE, "inpaint_node", values | settings)]
    if flag(context, "rviz"):
        source, output = values["input_topic"], values["output_topic"]
        remappings = [
            ("depth/image_raw", source),
            ("depth/inpainted", output),
            ("depth/inpainted/validity", f"{output}/validity"),
            ("depth/camera_info", f"{output}/camera_info"),
        ]
        arguments = ["-d", str(shipped("config") / "inpaint.rviz"), "-f", frame]
        actions.append(node(context, "rviz2", "rviz2", {}, arguments=arguments, remappings=remappings))
    return actions
