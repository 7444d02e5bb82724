// Moves whole files from `OUTPUT.partial` into place, by a note from which any process can go on or go back.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "io/write/destination.hpp"

namespace raymill {

// In `OUTPUT.partial`: the folders of the new files and of those that they replace, and the note.
inline constexpr const char* new_name = "new";
inline constexpr const char* old_name = "replaced";
inline constexpr const char* moves_name = "publishing";

/// Never replaces `to`, where the file system can promise that.
void move_to_new(const std::filesystem::path& from, const std::filesystem::path& to);

/// Writes the note, and returns where. It counts once it is moved to `moves_name`.
std::filesystem::path draft_moves(const std::filesystem::path& partial, std::span<const std::string> new_names,
                                  std::span<const std::filesystem::path> old_files);

/// Makes those that are left. Returns whether the note has an earlier output replaced.
bool make_moves(const std::filesystem::path& partial, const Destination& destination);

/// Puts the earlier output back, unless all of the new one has arrived.
void take_back_moves(const std::filesystem::path& partial, const Destination& destination);

}  // namespace raymill
